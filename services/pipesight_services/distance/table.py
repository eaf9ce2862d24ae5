"""A caller's own times and distances, from a CSV file."""

from pathlib import Path

from google.protobuf.duration_pb2 import Duration

from pipesight.v1 import place_pb2
from pipesight.v1.inspection_pb2 import DistanceReading
from pipesight_services.errors import InputError
from pipesight_services.tabular import Row, read_table

_LATEST_SECONDS = 24 * 3600
_HEADINGS = {
    "time": ("time s", "seconds", "timestamp", "video time", "zeit", "时间"),
    "distance": ("counter", "station", "距离"),
    "metres": ("distance m", "distance metres", "distance meters", "meters", "station m", "距离 m"),
    "feet": ("distance ft", "distance feet", "footage"),
}
_UNITS = {"metres": place_pb2.DISTANCE_UNIT_METERS, "feet": place_pb2.DISTANCE_UNIT_FEET}
_SUFFIXES = {place_pb2.DISTANCE_UNIT_METERS: "m", place_pb2.DISTANCE_UNIT_FEET: "ft"}


def read_distance_table(
    path: Path, unit: "place_pb2.DistanceUnit.ValueType | None" = None, encoding: str = "utf-8"
) -> list[DistanceReading]:
    """In order of time. A unit in the file's heading or cells counts before `unit`."""
    rows = list(read_table(path, ["time"], ["distance", *_UNITS], aliases=_HEADINGS, encoding=encoding))
    columns = [name for name in ("distance", *_UNITS) if any(row[name] for row in rows)]
    if len(columns) != 1:
        raise InputError(
            f"{path}: needs exactly one column of distances, headed 'distance', with a row in it"
        )
    column = columns[0]
    unit = _own_unit(path, column, rows) or unit or place_pb2.DISTANCE_UNIT_UNSPECIFIED
    values: dict[int, float] = {}
    for row in rows:
        if (value := row.number(column, _SUFFIXES.get(unit, ""))) is None:
            continue
        if (seconds := row.seconds("time")) > _LATEST_SECONDS:
            raise row.error(f"{row['time']!r} is over 24 hours; times count from the video's first frame")
        if values.setdefault(round(seconds * 1000), value) != value:
            raise row.error(f"a second distance for the time {row['time']}")
    return [
        DistanceReading(
            time=Duration(seconds=time // 1000, nanos=time % 1000 * 1_000_000),
            distance=place_pb2.Distance(value=value, unit=unit, source=place_pb2.DISTANCE_SOURCE_TABLE),
        )
        for time, value in sorted(values.items())
    ]


def _own_unit(path: Path, column: str, rows: list[Row]) -> "place_pb2.DistanceUnit.ValueType | None":
    units = {unit for unit, end in _SUFFIXES.items() if any(r[column].casefold().endswith(end) for r in rows)}
    units |= {_UNITS[column]} if column in _UNITS else set()
    if len(units) > 1:
        raise InputError(f"{path}: has distances in both metres and feet")
    return next(iter(units), None)
