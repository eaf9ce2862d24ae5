"""An observation's values, as they are typed on a command line. An empty one clears its field."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from google.protobuf.duration_pb2 import Duration

from pipesight.v1 import survey_pb2
from pipesight.v1.detection_pb2 import Box
from pipesight.v1.place_pb2 import Clock, Distance
from pipesight.v1.survey_pb2 import Code, Grade, Observation, Size
from pipesight.wording import SIZE_UNIT_NAMES, UNIT_NAMES
from pipesight_services.errors import RequestError
from pipesight_services.times import parse_seconds

STANDARDS = {
    "en": survey_pb2.STANDARD_EN_13508_2,
    "pacp": survey_pb2.STANDARD_PACP,
    "cjj": survey_pb2.STANDARD_CJJ_181,
}
_NUMBER = r"([-+]?\d{1,9}(?:\.\d+|,\d\d?)?)\s*"


def with_values(
    present: Observation, values: Mapping[str, str | None], codes: Sequence[str], grades: Sequence[str]
) -> tuple[Observation, list[str]]:
    """An observation that has the values which are not None, and their fields' names."""
    fields: dict[str, Any] = {
        name: _READERS.get(name, str)(text) if text else None
        for name, text in values.items()
        if text is not None
    }
    for name, typed, read in (("codes", codes, _code), ("grades", grades, _grade)):
        if typed:  # Those in the other standards stay.
            by_standard = {one.standard: one for one in getattr(present, name)}
            for text in typed:
                standard, value = _parts(
                    r"(en|pacp|cjj)\s*[:=]\s*(.*)", text, "pacp:VALUE, en:VALUE or cjj:VALUE"
                )
                by_standard.pop(number := STANDARDS[standard], None)
                if value:
                    by_standard[number] = read(number, value)
            fields[name] = by_standard.values()
    return Observation(id=present.id, **fields), list(fields)


def _parts(pattern: str, text: str, example: str) -> tuple[str, ...]:
    if not (parts := re.fullmatch(pattern, text.strip().lower())):
        raise RequestError(f"{text!r} is not like {example}")
    return parts.groups("")


def _measure(text: str, units: Mapping[Any, str], example: str) -> dict[str, Any]:
    number, unit = _parts(f"{_NUMBER}({'|'.join(units.values())})?", text, example)
    return {
        "value": float(number.replace(",", ".")),
        "unit": {name: key for key, name in units.items()}.get(unit),
    }


def _time(text: str) -> Duration:
    if (seconds := parse_seconds(text.strip())) is None or not 0 <= seconds < 1e6:
        raise RequestError(f"{text!r} is not like 104.3, 1:44.3 or 1:01:44")
    time = Duration()
    time.FromMilliseconds(round(1000 * seconds))
    return time


def _distance(text: str) -> Distance:
    return Distance(**_measure(text, UNIT_NAMES, "12.4, 12.4m or 40ft"))


def _clock(text: str) -> Clock:
    first, last = _parts(r"(\d\d?)(?:\s*(?:-|to)\s*(\d\d?))?", text, "3 or 10-2")
    return Clock(from_hour=int(first), to_hour=int(last) if last else None)


def _box(text: str) -> Box:
    sides = _parts(r"\s*,\s*".join([r"(\d*\.?\d+)"] * 4), text, "0.1,0.2,0.5,0.6 (left, top, right, bottom)")
    return Box(**dict(zip(("left", "top", "right", "bottom"), map(float, sides), strict=True)))


def _code(standard: Any, text: str) -> Code:
    code, letters = _parts(r"(\w+)(?:[- ](\w\w?))?", text, "CL or BAB-BA")
    return Code(standard=standard, code=code.upper(), characterisation=letters.upper())


def _grade(standard: Any, text: str) -> Grade:
    return Grade(standard=standard, value=int(*_parts(r"(\d)", text, "a grade from 1 to 5")))


_READERS: dict[str, Callable[[str], object]] = {
    "key_time": _time,
    "start": _time,
    "end": _time,
    "distance": _distance,
    "end_distance": _distance,
    "clock": _clock,
    "box": _box,
    "size": lambda text: Size(**_measure(text, SIZE_UNIT_NAMES, "5mm, 2in, 20% or 30degrees")),
}
