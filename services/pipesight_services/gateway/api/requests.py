"""Checks of what callers send. A bad value is refused by name, and never clipped."""

import re

from google.protobuf.descriptor import EnumDescriptor

from pipesight.v1.inspection_pb2 import Direction, Inspection, Pipe, Sensitivity, Upload
from pipesight.v1.place_pb2 import DistanceUnit
from pipesight_services.converters import distance_request
from pipesight_services.errors import LimitError, RequestError

MOST_LETTERS = 256
MOST_SOURCE_LETTERS = 4096
_MOST_DIAMETER_MM = 20_000
_MOST_LENGTH_M = 100_000
_MOST_IMPORTANCE = 10
MOST_TABLE_ROWS = 100_000


def inspection_id(name: str) -> str:
    if not (parts := re.fullmatch(r"inspections/([0-9a-z-]{1,64})", name)):
        raise RequestError(f"name must have the form inspections/ID, not {name[:80]!r}")
    return parts[1]


def checked_text(field: str, text: str, most: int = MOST_LETTERS) -> str:
    if len(text) > most:
        raise RequestError(f"{field} is longer than {most} characters")
    if "\0" in text:
        raise RequestError(f"{field} holds a NUL character")
    return text


def enum_name(field: str, kind: EnumDescriptor, number: int) -> str:
    if number not in kind.values_by_number:
        raise RequestError(f"{field} has the unknown value {number}")
    return str(kind.values_by_number[number].name)


def check_size(size: int, most_bytes: int) -> None:
    if size <= 0:
        raise RequestError("inspection.upload.size_bytes must be the video's size, above 0")
    if size > most_bytes:
        raise LimitError(f"the video is over the upload limit of {most_bytes:,} bytes")


def check_pipe(name: str, pipe: Pipe) -> None:
    for field in ("id", "upstream_manhole", "downstream_manhole", "material"):
        checked_text(f"{name}.{field}", getattr(pipe, field))
    if pipe.HasField("diameter_mm") and not 0 < pipe.diameter_mm <= _MOST_DIAMETER_MM:
        raise RequestError(f"{name}.diameter_mm must be from 1 to {_MOST_DIAMETER_MM}")
    if pipe.HasField("length_m") and not 0 < pipe.length_m <= _MOST_LENGTH_M:
        raise RequestError(f"{name}.length_m must be above 0, and at most {_MOST_LENGTH_M}")
    for field in ("district_importance", "soil_importance"):
        if not 0 <= getattr(pipe, field) <= _MOST_IMPORTANCE:
            raise RequestError(f"{name}.{field} must be from 0 to {_MOST_IMPORTANCE}")
    enum_name(f"{name}.direction", Direction.DESCRIPTOR, pipe.direction)


def stated_fields(given: Inspection, most_bytes: int) -> Inspection:
    """Only what a caller may state: nobody can create an inspection that already has a result."""
    upload, pipe = given.upload, given.pipe
    if upload.size_bytes or not upload.uri:
        check_size(upload.size_bytes, most_bytes)
    if not re.fullmatch(r"([0-9a-fA-F]{64})?", upload.sha256):
        raise RequestError("inspection.upload.sha256 must be the video's SHA-256, as 64 hexadecimal digits")
    uri = checked_text("inspection.upload.uri", upload.uri, MOST_SOURCE_LETTERS)
    check_pipe("inspection.pipe", pipe)
    if len(given.distance_table) > MOST_TABLE_ROWS:
        raise LimitError(f"inspection.distance_table is over the limit of {MOST_TABLE_ROWS:,} rows")
    distance_request(given)
    enum_name("inspection.distance_unit", DistanceUnit.DESCRIPTOR, given.distance_unit)
    enum_name("inspection.sensitivity", Sensitivity.DESCRIPTOR, given.sensitivity)
    stated = Inspection(
        source=checked_text("inspection.source", given.source or uri, MOST_SOURCE_LETTERS),
        pipe=pipe if given.HasField("pipe") else None,
        distance_unit=given.distance_unit or None,
        distance_table=given.distance_table,
        sensitivity=given.sensitivity or None,
        reference=checked_text("inspection.reference", given.reference) or None,
        upload=Upload(size_bytes=upload.size_bytes, sha256=upload.sha256.lower(), uri=uri or None),
    )
    stated.DiscardUnknownFields()
    return stated
