"""What a standard's table says of each code."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from pipesight.v1 import survey_pb2
from pipesight.v1.survey_pb2 import SizeUnit
from pipesight_services.tabular import Row, read_table

_SIZE_UNITS = {
    "": survey_pb2.SIZE_UNIT_UNSPECIFIED,
    "mm": survey_pb2.SIZE_UNIT_MILLIMETERS,
    "%": survey_pb2.SIZE_UNIT_PERCENT,
    "degrees": survey_pb2.SIZE_UNIT_DEGREES,
}
_LIMITS = ("from_1", "above_2", "above_3", "above_4")
_SCORES = ("score_1", "score_2", "score_3", "score_4")


class Kind(Enum):
    STRUCTURAL = "structural"
    OPERATIONAL = "operational"
    FEATURE = "feature"


@dataclass(frozen=True)
class Entry:
    description: str
    kind: Kind
    size_unit: SizeUnit.ValueType = survey_pb2.SIZE_UNIT_UNSPECIFIED
    grade: int | None = None
    scores: dict[int, float] = field(default_factory=dict)
    """By grade."""
    limits: dict[int, float] = field(default_factory=dict)
    """The size at which each grade begins."""


Entries = dict[tuple[str, str], Entry]
"""By code and characterisation."""


def read_entries(path: Path) -> Entries:
    """A row with a `first` or a `second` letter characterises the code of a row above it."""
    entries: Entries = {}
    letters: dict[str, dict[str, Row]] = {"first": {}, "second": {}}
    optional = ("description", "first", "second", "size_unit", "grade", *_SCORES, *_LIMITS)
    for row in read_table(path, ("code", "kind"), optional):
        code = row["code"].upper()
        if not (code.isascii() and code.isalnum() and len(code) <= 10):
            raise row.error(f"{row['code']!r} is not a code of up to ten letters and digits")
        if place := next((place for place in letters if row[place]), None):
            if (code, "") not in entries or len(row["first"] + row["second"]) != 1:
                raise row.error("a characterisation is one letter, in a row below that of its code")
            letters[place][f"{code}-{row[place].upper()}"] = row
        elif (code, "") in entries:
            raise row.error(f"{code} has a row already")
        else:
            entries[code, ""] = _entry(row)
    for name, first in letters["first"].items():
        code, letter = name.split("-", 1)
        entries[code, letter] = entry = _characterised(entries[code, ""], first, ": ")
        for other, second in letters["second"].items():
            if other.startswith(f"{code}-"):
                entries[code, letter + other[-1]] = _characterised(entry, second, ", ")
    return entries


def _entry(row: Row) -> Entry:
    kinds = {kind.value: kind for kind in Kind} | {"functional": Kind.OPERATIONAL, "o&m": Kind.OPERATIONAL}
    if not (kind := kinds.get(row["kind"].casefold())):
        raise row.error(f"kind {row['kind']!r} is not structural, operational or feature")
    scores, limits = _by_grade(row, _SCORES), _by_grade(row, _LIMITS)
    if not all(0 < score <= 10 for score in scores.values()):
        raise row.error("a score is above 0 and at most 10")
    return Entry(row["description"], kind, _size_unit(row), row.whole_number("grade", 1, 5), scores, limits)


def _characterised(entry: Entry, row: Row, joint: str) -> Entry:
    description = entry.description + joint + row["description"]
    return replace(entry, description=description, size_unit=_size_unit(row) or entry.size_unit)


def _size_unit(row: Row) -> SizeUnit.ValueType:
    if (unit := _SIZE_UNITS.get(row["size_unit"].casefold())) is None:
        raise row.error(f"size_unit {row['size_unit']!r} is not mm, % or degrees")
    return unit


def _by_grade(row: Row, columns: tuple[str, ...]) -> dict[int, float]:
    values = enumerate(map(row.number, columns), start=1)
    return {grade: value for grade, value in values if value is not None}
