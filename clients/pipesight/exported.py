"""An export's stream, as files."""

from collections import defaultdict
from collections.abc import Iterable

from pipesight.v1.inspection_service_pb2 import ExportInspectionResponse


def joined_files(pieces: Iterable[ExportInspectionResponse]) -> dict[str, bytes]:
    files = defaultdict(list)
    for piece in pieces:
        files[piece.path].append(piece.data)
    return {path: b"".join(parts) for path, parts in files.items()}
