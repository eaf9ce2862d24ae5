"""Which video a log means, and which videos show the same pipe."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath

from pipesight_services.errors import InputError
from pipesight_services.video.formats import VIDEO_SUFFIXES


def folded(name: str) -> str:
    """macOS stores accents apart from their letters, and a spreadsheet makes 7 or 7.0 of 007."""
    name = unicodedata.normalize("NFKC", name).strip().casefold()
    number = re.fullmatch(r"0*(\d+?)(?:[.,]0+)?", name)
    return number[1] if number else name


def pipe_in_name(video: Path) -> str:
    """IBAK writes H_<pipe>, then ~G for the survey from the other end, or ~1 for a repeat."""
    return folded(folded(video.stem).partition("~")[0].removeprefix("h_"))


def pipes_of(videos: Sequence[Path], stated: Mapping[Path, str]) -> dict[Path, str]:
    """A video without a stated pipe takes that of its namesake, or else the one in its name."""
    by_name = {pipe_in_name(video): pipe for video, pipe in stated.items()}
    return {one: stated.get(one) or by_name.get(pipe_in_name(one), pipe_in_name(one)) for one in videos}


class VideoFinder:
    def __init__(self, videos: Sequence[Path]) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_pipe: dict[str, list[Path]] = defaultdict(list)
        for video in videos:
            self._by_stem[folded(video.stem)].append(video)
            self._by_pipe[pipe_in_name(video)].append(video)

    def find(self, name: str) -> Path:
        """The ending and the folders count only where they must: archives get converted and moved."""
        written = PureWindowsPath(name)
        stem = folded(written.stem if written.suffix.lower() in VIDEO_SUFFIXES else written.name)
        found = self._by_stem.get(stem) or self._by_pipe.get(stem, [])
        for depth, part in enumerate(reversed(written.parts), start=1):
            if len(found) > 1:
                found = [v for v in found if folded(part) in map(folded, v.parts[-depth:][:1])] or found
        if not found:
            raise InputError(f"no video is called {name!r}")
        if len(found) > 1:
            raise InputError(f"{name!r} may be {found[0]} or {found[1]}; give the file's name and folder")
        return found[0]
