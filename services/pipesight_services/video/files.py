"""The checks that any input file gets before a decoder sees it."""

import stat
from pathlib import Path

from pipesight_services.errors import InputError


def require_content(path: Path) -> None:
    """Raises InputError unless the path is a readable, regular file with something in it."""
    try:
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError("not a regular file")
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError("the file is empty")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
