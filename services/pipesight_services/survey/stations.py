"""A survey as rows along the pipe, for the formats in which every row needs a distance and a code."""

import math
from dataclasses import dataclass, replace

from pipesight import wording
from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.place_pb2 import Distance, DistanceUnit
from pipesight.v1.survey_pb2 import Code, Observation, Standard
from pipesight_services.survey.lengths import begins_at_zero, convert, counted_before, last_reset, unreached
from pipesight_services.survey.notes import manholes_in_order, remark
from pipesight_services.survey.observations import candidates, kept
from pipesight_services.survey.unseen import unseen_stretches

_RUN_NUMBERS = range(1, 100)


@dataclass(frozen=True)
class Conventions:
    standard: Standard.ValueType
    general: Code
    """For a label that has no code."""
    unseen: Code
    unseen_runs: bool
    """Whether that code can have a start row and an end row."""
    start: Code
    end: Code
    limit: float = math.inf


@dataclass(frozen=True)
class Station:
    distance: float
    seconds: float
    code: Code
    remark: str
    observation: Observation | None = None
    run: int = 0
    """The number that the two rows of a long defect share."""
    ends_run: bool = False


def stations(
    survey: Inspection, unit: DistanceUnit.ValueType, rules: Conventions
) -> tuple[list[Station], list[str]]:
    """The rows in order of distance, and a note for each observation that cannot have one."""

    def at(distance: Distance) -> float | None:
        value = convert(distance, unit)
        return round(value, 2) if value is not None and abs(round(value, 2)) < rules.limit else None

    spans: list[tuple[Station, float | None, float]] = []
    left_out, reset = [], last_reset(survey)
    for one in kept(survey.observations):
        code = next(iter(candidates(one, rules.standard)), rules.general)
        text = remark(one, rules.standard)
        if counted_before(one, reset):
            text += " Its distance is from before the counter's reset."
        if one.HasField("end_distance"):
            text += f" Extent {wording.place(one)}."
        if (start := at(one.distance)) is None:
            left_out.append(_left_out(one, code, text))
        else:
            row = Station(start, wording.seconds(one.key_time), code, text, one)
            if (end := at(one.end_distance)) is not None and end != start:
                row = replace(row, seconds=wording.seconds(one.start))
            spans.append((row, end, wording.seconds(one.end)))
    for stretch in unseen_stretches(survey):
        if known := [value for value in map(at, wording.ends(stretch.gap)) if value is not None]:
            if not stretch.when:  # No picture shows it, and a row must name a time.
                continue
            row = Station(known[0], wording.seconds(stretch.gap.start), rules.unseen, str(stretch))
            spans.append((row, known[-1] if rules.unseen_runs else None, wording.seconds(stretch.gap.end)))
    rows = _paired(spans)
    first, last = _manholes(survey, rows, at(survey.coverage.pipe.end_distance), rules)
    return sorted([*first, *rows, *last], key=lambda row: row.distance), left_out


def _left_out(observation: Observation, code: Code, text: str) -> str:
    if not observation.HasField("distance"):
        why = "it has no distance"
    else:
        fault = "is beyond the format's range" if observation.distance.unit else "has no unit"
        why = f"its distance, {wording.place(observation)}, {fault}"
    time = wording.clock(observation.key_time)
    name = f"observation {observation.id}, {wording.code_name(code)} at video {time}"
    position = f" Clock {hours}." if (hours := wording.hours(observation.clock)) else ""
    return f"Not in the rows, because {why}: {name}.{position} {text}"


def _paired(spans: list[tuple[Station, float | None, float]]) -> list[Station]:
    """Past 99, the numbers of ended runs serve again. With none free, only the remark has the extent."""
    rows, runs = [], []
    for row, end, end_seconds in spans:
        if end is None or end == row.distance:
            rows.append(row)
        else:
            other = replace(row, distance=end, seconds=end_seconds)
            runs.append((row, other) if row.distance < end else (other, row))
    free_from = dict.fromkeys(_RUN_NUMBERS, -math.inf)
    for first, last in sorted(runs, key=lambda run: run[0].distance):
        number = min(free_from, key=free_from.__getitem__)
        if free_from[number] < first.distance:
            free_from[number] = last.distance
            rows += [replace(first, run=number), replace(last, run=number, ends_run=True)]
        else:
            rows.append(first)
    return rows


def _manholes(
    survey: Inspection, rows: list[Station], farthest: float | None, rules: Conventions
) -> tuple[list[Station], list[Station]]:
    """Only those that the pipe's details name, and that the camera's distances reach."""
    start, end = manholes_in_order(survey)
    if farthest is None or any(row.code.code in (rules.start.code, rules.end.code) for row in rows):
        return [], []
    first, last = [], []
    if start and begins_at_zero(survey):
        first.append(Station(0, 0, rules.start, f"Manhole {start}, from the pipe's details."))
    if end and survey.pipe.length_m and all(stop < survey.pipe.length_m for _, stop in unreached(survey)):
        arrival = max(survey.distance_track, key=lambda reading: reading.distance.value, default=None)
        time = wording.seconds(arrival.time if arrival else survey.video.duration)
        last.append(Station(farthest, time, rules.end, f"Manhole {end}, from the pipe's details and length."))
    return first, last


def photos(rows: list[Station]) -> list[str]:
    return list(
        dict.fromkeys(
            row.observation.key_frame for row in rows if row.observation and row.observation.key_frame
        )
    )
