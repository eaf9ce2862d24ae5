"""How results are put into words, alike in the terminal and in reports."""

import math

from google.protobuf.duration_pb2 import Duration

from pipesight.v1.inspection_pb2 import Finding, Gap, GapReason, Inspection
from pipesight.v1.place_pb2 import Clock, Distance, DistanceUnit
from pipesight.v1.survey_pb2 import Code, Observation, Size, SizeUnit

UNIT_NAMES = {DistanceUnit.DISTANCE_UNIT_METERS: "m", DistanceUnit.DISTANCE_UNIT_FEET: "ft"}
SIZE_UNIT_NAMES = {
    SizeUnit.SIZE_UNIT_MILLIMETERS: "mm",
    SizeUnit.SIZE_UNIT_INCHES: "in",
    SizeUnit.SIZE_UNIT_PERCENT: "%",
    SizeUnit.SIZE_UNIT_DEGREES: "degrees",
}
_GAP_REASONS = {
    GapReason.GAP_REASON_TOO_FAST: "passed too fast",
    GapReason.GAP_REASON_FROZEN: "frozen picture",
    GapReason.GAP_REASON_NOT_PIPE: "a title card or the street",
}


def seconds(time: Duration) -> float:
    return time.ToNanoseconds() / 1e9


def clock(time: Duration | float) -> str:
    """As a video player shows it: m:ss, or h:mm:ss."""
    minutes, second = divmod(int(seconds(time) if isinstance(time, Duration) else time), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def number(value: float) -> str:
    """To two decimals at most."""
    return f"{round(value, 2) + 0.0:.2f}".rstrip("0").rstrip(".")


def ends(item: Finding | Observation | Gap) -> list[Distance]:
    """Its start and its end along the pipe, as far as they are known."""
    first = "start_distance" if isinstance(item, Gap) else "distance"
    return [value for field, value in item.ListFields() if field.name in (first, "end_distance")]


def place(item: Finding | Observation | Gap) -> str:
    """Such as "3.5 m" or "3.5 to 9 ft". Empty if unknown, and with no unit if none was given."""
    if not (known := ends(item)):
        return ""
    values = " to ".join(dict.fromkeys(map(number, sorted(one.value for one in known))))
    return f"{values} {UNIT_NAMES.get(known[0].unit, '')}".strip()


def hours(position: Clock) -> str:
    if position.HasField("to_hour"):
        return f"{position.from_hour} to {position.to_hour}"
    return str(position.from_hour or "")


def size_name(size: Size) -> str:
    return f"{number(size.value)} {SIZE_UNIT_NAMES[size.unit]}" if size.unit in SIZE_UNIT_NAMES else ""


def code_name(code: Code) -> str:
    return f"{code.code}-{code.characterisation}" if code.characterisation else code.code


def counted(count: int, noun: str) -> str:
    return f"{count or 'No'} {noun}{'' if count == 1 else 's'}"


def gap_reason(gap: Gap) -> str:
    if gap.reason in _GAP_REASONS:
        return _GAP_REASONS[gap.reason]
    return GapReason.Name(gap.reason).removeprefix("GAP_REASON_").replace("_", " ").lower()


def share(fraction: float) -> str:
    """Of a part that is not the whole. It never rounds up."""
    return f"{min(math.floor(fraction * 100), 99)}%" if fraction >= 0.01 else "less than 1%"


def verdict(inspection: Inspection, found: str = "") -> str:
    """What was found, and in how much. It never calls a pipe clean."""
    coverage = inspection.coverage
    if not coverage.seen_fraction:
        return "Nothing could be seen: this pipe has not been inspected."
    found = found or counted(len(inspection.findings), "finding")
    parts = []
    if coverage.gaps:
        parts.append(f"the {share(coverage.seen_fraction)} of the video")
    if coverage.pipe.gaps:
        parts.append(f"the {share(coverage.pipe.seen_fraction)} of the length travelled")
    if not parts:
        return f"{found}. The whole video was seen."
    return f"{found} in {' and '.join(parts)} that could be seen. Nothing is known about the rest."
