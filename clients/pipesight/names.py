"""File names as text."""

import os
from pathlib import Path


def shown(path: Path | str) -> str:
    """Valid text, even for a name that is not UTF-8."""
    return os.fsencode(path).decode(errors="replace")
