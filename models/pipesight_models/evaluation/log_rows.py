"""The rows of an operator's log: a plain table of video, time and code, or PACP's conditions table."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from pipesight_services.errors import InputError
from pipesight_services.tabular import Row, read_table

# Of the columns that can say one thing, the first that is filled in counts.
_VIDEO = ("video", "file", "inspection id")
_TIME = ("time", "vcr time", "timecode", "counter")
_CODE = ("code", "label", "defect", "observation", "description")
_ALIASES = {
    "video": ("video name", "video file", "video file name", "videodatei"),
    "file": ("file name", "datei", "dateiname"),
    "time": ("time s", "time sec", "time seconds", "seconds", "video time", "OBS_TimeCtr", "zeit"),
    "timecode": ("timestamp",),
    "counter": ("videozaehler", "videozähler"),
    "code": ("PACP_Code", "OBS_OpCode", "defect code", "inspektionskode", "kode"),
    "continuous": ("streckenschaden",),
    "pipe": ("pipe id", "Pipe_Segment_Reference", "haltung"),
}
_THOUSANDS = re.compile(r"[1-9]\.\d{3}")
_PACKED_TIME = re.compile(r"(\d\d)(\d\d)(\d\d)(\d\d)?")

Report = Callable[[InputError, Row], None]


def read_rows(path: Path, encoding: str, on_bad_row: Report) -> Iterator[Row]:
    optional = (*_CODE, "continuous", "pipe")
    return read_table(
        path, (_VIDEO, _TIME), optional, aliases=_ALIASES, encoding=encoding, on_bad_row=on_bad_row
    )


def read_video_table(path: Path, encoding: str) -> Iterator[Row]:
    """Such as PACP's table of media, which says what video each InspectionID has."""
    return read_table(path, ("inspection id", _VIDEO[:2]), ("pipe",), aliases=_ALIASES, encoding=encoding)


def video_in(row: Row) -> str:
    return _first(row, _VIDEO)


def code_in(row: Row) -> str:
    return _first(row, _CODE)


def has_decimal_comma(row: Row) -> bool:
    return "," in _first(row, _TIME)


def time_in(row: Row, decimal_commas: bool) -> float:
    column = next((column for column in _TIME if row[column]), None)
    if column is None:
        raise row.error("it has no time")
    if (decimal_commas or column == "counter") and _THOUSANDS.fullmatch(row[column]):
        raise row.error(f"the point in {row[column]!r} may mark decimals or thousands; use mm:ss")
    if column not in ("vcr time", "timecode") or not row[column].isdigit():
        return row.seconds(column)
    # PACP packs a time as hhmmss, and ISYBAU adds a frame's number. Elsewhere bare digits are seconds.
    packed = _PACKED_TIME.fullmatch(row[column])
    if not packed and column == "timecode":
        return row.seconds(column)
    packed = packed or _PACKED_TIME.fullmatch(row[column].zfill(6))
    if not packed or max(int(packed[2]), int(packed[3])) > 59:
        raise row.error(f"{row[column]!r} is not a time in hhmmss or hhmmssff")
    return int(packed[1]) * 3600 + int(packed[2]) * 60 + int(packed[3])


def _first(row: Row, columns: tuple[str, ...]) -> str:
    return next((row[column] for column in columns if row[column]), "")
