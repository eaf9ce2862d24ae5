"""A utility's table of which pipe each video shows."""

from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from pipesight.names import shown
from pipesight.v1.inspection_pb2 import Direction, Pipe
from pipesight_services.tabular import Row, read_table

_ALIASES = {
    "video": ("file", "file name", "video file"),
    "pipe": ("pipe id", "id", "pipe segment reference"),
    "upstream_manhole": ("upstream", "upstream mh"),
    "downstream_manhole": ("downstream", "downstream mh"),
    "district_importance": ("k",),
    "soil_importance": ("t",),
}
_MEASURES = {"diameter": {"mm": 1.0, "in": 25.4}, "length": {"m": 1.0, "ft": 0.3048}}
_LEAST, _LARGEST = {"diameter": 10, "length": 0.1}, 10_000
_COLUMNS = (
    *("pipe", "upstream_manhole", "downstream_manhole", "direction", "material"),
    *("district_importance", "soil_importance", *_MEASURES),
    *(f"{name}_{unit}" for name, units in _MEASURES.items() for unit in units),
)
_DIRECTIONS = {
    "": Direction.DIRECTION_UNSPECIFIED,
    **dict.fromkeys(("downstream", "down", "d", "o"), Direction.DIRECTION_DOWNSTREAM),
    **dict.fromkeys(("upstream", "up", "u"), Direction.DIRECTION_UPSTREAM),
}


def read_pipe_details(
    path: Path, videos: Iterable[Path], encoding: str = "utf-8"
) -> tuple[dict[Path, Pipe], list[Row]]:
    """Each video's pipe, and the rows that name none of the videos. Raises InputError."""
    by_name: dict[tuple[str, ...], set[Path]] = {}
    for video in videos:
        for name in _names(video):
            by_name.setdefault(name, set()).add(video)
    pipes: dict[Path, Pipe] = {}
    strays = []
    for row in read_table(path, ("video",), _COLUMNS, aliases=_ALIASES, encoding=encoding):
        # The table may give a path on another machine, so the longest end of it that fits is taken.
        parts = PureWindowsPath(row["video"].casefold()).parts
        named = next(filter(None, (by_name.get(parts[start:]) for start in range(len(parts)))), None)
        if not named:
            strays.append(row)
            continue
        if len({video.resolve() for video in named}) > 1:
            raise row.error(
                f"{len(named)} videos are called {row['video']!r}; give its folder and ending too"
            )
        pipe = _pipe(row)
        if any(pipes.setdefault(video, pipe) != pipe for video in named):
            raise row.error(f"an earlier row gives other details for {row['video']!r}")
    return pipes, strays


def _names(video: Path) -> Iterator[tuple[str, ...]]:
    whole = Path(shown(video.absolute()).casefold())
    for start in range(len(whole.parts)):
        yield whole.parts[start:]
        yield (*whole.parts[start:-1], whole.stem)


def _pipe(row: Row) -> Pipe:
    if (direction := _DIRECTIONS.get(row["direction"].casefold())) is None:
        raise row.error(f"direction {row['direction']!r} is not downstream or upstream")
    diameter, length = _measure(row, "diameter"), _measure(row, "length")
    return Pipe(
        id=row["pipe"],
        upstream_manhole=row["upstream_manhole"],
        downstream_manhole=row["downstream_manhole"],
        direction=direction,
        diameter_mm=round(diameter) if diameter else None,
        material=row["material"],
        length_m=round(length, 3) if length else None,
        district_importance=row.whole_number("district_importance", 0, 10),
        soil_importance=row.whole_number("soil_importance", 0, 10),
    )


def _measure(row: Row, name: str) -> float | None:
    """In the first of its units. The heading or the cell must name the unit."""
    units = _MEASURES[name]
    for unit, factor in units.items():
        column = name if row[name].casefold().endswith(unit) else f"{name}_{unit}"
        if (value := row.number(column, unit)) is not None:
            if not _LEAST[name] <= value * factor <= _LARGEST:
                span = f"{_LEAST[name]} to {_LARGEST} {next(iter(units))}"
                raise row.error(f"{name} {row[column]!r} is not from {span}")
            return value * factor
    if row[name]:
        headings = " or ".join(f"{name}_{unit}" for unit in units)
        raise row.error(f"{name} {row[name]!r} has no unit; call the column {headings}")
    return None
