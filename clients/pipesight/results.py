"""The messages of inputs that gave no result, alike with and without a server."""

from pathlib import Path

from pipesight.names import shown
from pipesight.v1.detection_pb2 import StillResult
from pipesight.v1.inspection_pb2 import Coverage, Inspection, Pipe

RESULT_FORMAT_VERSION = 1


def failed_inspection(source: Path, cause: str, pipe: Pipe | None = None) -> Inspection:
    return Inspection(
        format_version=RESULT_FORMAT_VERSION,
        source=shown(source),
        pipe=pipe,
        coverage=Coverage(seen_fraction=0),
        error=shown(cause),
    )


def failed_still(source: Path, cause: str) -> StillResult:
    return StillResult(source=shown(source), error=shown(cause))
