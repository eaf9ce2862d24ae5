"""An operator's log: a table with a row per defect, and at least the columns `video` and `time`."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath

from pipesight_services.errors import InputError

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):(?=[0-5]\d(?!\d)))?(\d+(?:[.,]\d+)?)\s*s?")
_THOUSANDS = re.compile(r"[1-9]\d?,\d{3}\s*s?")


def read_log(path: Path, videos: Sequence[Path]) -> dict[Path, list[float]]:
    """The logged times of each video, in seconds. A video that the log does not name is a clean pipe."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = file.readlines()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8'") from error
    skipped, separator, header = _find_header(path, lines)
    by_name: dict[str, list[Path]] = {}
    for video in videos:
        for name in {video.name.casefold(), video.stem.casefold()}:
            by_name.setdefault(name, []).append(video)

    times: dict[Path, list[float]] = {video: [] for video in videos}
    for place, cells in _rows(path, lines, skipped, separator):
        if not any(cell.strip() for cell in cells):
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{place}: more cells than the header has; quote any that holds a {separator!r}")
        row = dict(zip(header, (cell.strip() for cell in cells), strict=False))
        named = by_name.get(PureWindowsPath(row.get("video", "")).name.casefold(), [])
        if len(named) != 1:
            raise InputError(
                f"{place}: {len(named) or 'none'} of the videos are called {row.get('video', '')!r}"
            )
        if not (time := _TIME.fullmatch(row.get("time", ""))):
            raise InputError(f"{place}: {row.get('time', '')!r} is not a time in seconds, mm:ss or hh:mm:ss")
        if _THOUSANDS.fullmatch(time[0]):
            raise InputError(f"{place}: the comma in {time[0]!r} may mark decimals or thousands; use mm:ss")
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in time.groups("0"))
        times[named[0]].append(hours * 3600 + minutes * 60 + seconds)
    return times


def _rows(path: Path, lines: list[str], skipped: int, separator: str) -> Iterator[tuple[str, list[str]]]:
    # Strict, or a stray quote would swallow the rows after it, and their videos would pass for clean pipe.
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True, strict=True)
    place = f"{path}, line {skipped + 1}"
    try:
        for cells in reader:
            yield place, cells
            place = f"{path}, line {skipped + reader.line_num + 1}"
    except csv.Error as error:
        raise InputError(f"{place}: a quoted cell does not end with its quote ({error})") from error


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, start=1):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            header = [cell.strip().casefold() for cell in cells]
            if {"video", "time"} <= set(header):
                if header.count("video") + header.count("time") > 2:
                    raise InputError(f"{path}, line {number}: 'video' and 'time' must each name one column")
                return number, separator, header
    raise InputError(f"{path}: no header row with the columns 'video' and 'time'")
