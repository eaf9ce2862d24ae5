"""Users' paths: finding inputs in folders."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from pipesight_services.errors import InputError


def find_inputs(paths: Iterable[Path], suffixes: Collection[str]) -> Iterator[tuple[Path, InputError | None]]:
    """Files as given, and under each folder those with one of `suffixes`, in order of name.

    A folder that cannot be read, or holds nothing, comes with its error: it must not pass for done.
    """
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where this says no)
            yield path, None
            continue
        refusals: list[OSError] = []
        files = [
            Path(folder, name)
            for folder, _, names in os.walk(path, onerror=refusals.append)
            for name in names
        ]
        # macOS leaves a `._name` file of metadata beside each file that it copies to a card.
        wanted = sorted(
            file for file in files if file.suffix.lower() in suffixes and not file.name.startswith("._")
        )
        yield from ((file, None) for file in wanted)
        yield from ((Path(error.filename), InputError(error.strerror)) for error in refusals)
        if not wanted and not refusals:
            yield path, InputError(f"the folder holds no file ending in {', '.join(sorted(suffixes))}")


def require_inputs(paths: Iterable[Path], suffixes: Collection[str]) -> list[Path]:
    """As `find_inputs`, for work that needs all of them."""
    found = []
    for path, error in find_inputs(paths, suffixes):
        if error or not path.is_file():
            raise InputError(f"{path}: {error or 'no such file'}")
        found.append(path)
    return list(dict.fromkeys(found))
