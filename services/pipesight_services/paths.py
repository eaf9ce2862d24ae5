"""Users' paths: finding inputs in folders."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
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
        files = _walk(path, refusals.append)
        # macOS leaves a `._name` file of metadata beside each file that it copies to a card.
        wanted = sorted(
            file for file in files if file.suffix.lower() in suffixes and not file.name.startswith("._")
        )
        yield from ((file, None) for file in wanted)
        yield from ((Path(error.filename), InputError(error.strerror)) for error in refusals)
        if not wanted and not refusals:
            yield path, InputError(f"the folder holds no file ending in {', '.join(sorted(suffixes))}")


def _walk(top: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Follows links to folders, each once."""
    visited = set()
    for folder, inner, names in os.walk(top, onerror=on_error, followlinks=True):
        inner.sort()
        if (real := os.path.realpath(folder)) in visited:
            inner.clear()
        else:
            visited.add(real)
            yield from (Path(folder, name) for name in names)


def require_inputs(paths: Iterable[Path], suffixes: Collection[str]) -> list[Path]:
    """As `find_inputs`, for work that needs all of them."""
    found = []
    for path, error in find_inputs(paths, suffixes):
        if error or not path.is_file():
            raise InputError(f"{path}: {error or 'no such file'}")
        found.append(path)
    return list(dict.fromkeys(found))
