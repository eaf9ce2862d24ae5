"""A file's size and SHA-256. An analysis without a server needs them too, so this does not load gRPC."""

import hashlib
import stat
from pathlib import Path

from pipesight.errors import unusable
from pipesight.v1.inspection_pb2 import Upload


def describe_file(video: Path) -> Upload:
    """Raises ApiError, as the server would, for a file that cannot be a video."""
    digest, size = hashlib.sha256(), 0
    if not stat.S_ISREG(video.stat().st_mode):  # Opening a named pipe would wait for ever.
        raise unusable("not a regular file")
    with video.open("rb") as file:
        while piece := file.read(1 << 20):
            digest.update(piece)
            size += len(piece)
    if not size:
        raise unusable("the file is empty")
    return Upload(size_bytes=size, sha256=digest.hexdigest())
