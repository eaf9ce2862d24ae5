"""Writing that outlasts a power cut."""

import os
from pathlib import Path


def sync(*paths: Path) -> None:
    """A file's content, or a folder's names."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
