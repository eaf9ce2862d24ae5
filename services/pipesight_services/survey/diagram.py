"""Lays out the report's pipe diagram: the pipe runs down the page, with a line of text for each place."""

import math
from dataclasses import dataclass

from pipesight import wording
from pipesight.v1.inspection_pb2 import Gap, Inspection
from pipesight.v1.survey_pb2 import Observation
from pipesight_services.survey.lengths import convert, survey_unit
from pipesight_services.survey.observations import kept
from pipesight_services.survey.unseen import Unseen, unseen_stretches

_LINE, _MARGIN, _LEAST_HEIGHT, _LINES_ON_A_PAGE = 26, 16, 230, 22


@dataclass
class Mark:
    subject: Observation | Unseen
    start: float
    end: float
    text_y: float = 0


@dataclass(frozen=True)
class Sheet:
    """As much of the pipe as fits on a printed page."""

    start: float
    end: float
    height: float
    marks: list[Mark]
    """Those that start on it."""
    carried_over: list[Mark]

    def y(self, distance: float) -> float:
        along = (min(max(distance, self.start), self.end) - self.start) / (self.end - self.start or 1)
        return round(_MARGIN + along * (self.height - 2 * _MARGIN), 1)

    @property
    def ticks(self) -> list[float]:
        length = max(self.end - self.start, 0.1)
        power = 10.0 ** math.floor(math.log10(length / 8))
        step = next(step for factor in (1, 2, 5, 10) if length / (step := factor * power) <= 8)
        return [
            count * step for count in range(math.ceil(self.start / step), math.floor(self.end / step) + 1)
        ]


def sheets(survey: Inspection) -> list[Sheet]:
    """Empty if no distance is known."""
    unit = survey_unit(survey)

    def values(item: Observation | Gap) -> list[float]:
        known = (one.value if one.unit == unit else convert(one, unit) for one in wording.ends(item))
        return [value for value in known if value is not None]

    places: list[tuple[Observation | Unseen, list[float]]] = [
        (one, values(one)) for one in kept(survey.observations)
    ]
    places += [(one, values(one.gap)) for one in unseen_stretches(survey)]
    marks = sorted((Mark(one, min(at), max(at)) for one, at in places if at), key=lambda mark: mark.start)
    travelled = survey.coverage.pipe
    known = [value for mark in marks for value in (mark.start, mark.end)]
    if survey.coverage.HasField("pipe") and travelled.end_distance.unit == unit:
        known += [travelled.start_distance.value, travelled.end_distance.value]
    if not known:
        return []
    groups = [marks[at : at + _LINES_ON_A_PAGE] for at in range(0, len(marks), _LINES_ON_A_PAGE)] or [[]]
    cuts = [min(known), *(group[0].start for group in groups[1:]), max(known)]
    return [
        _sheet(start, end, group, [mark for mark in marks[: index * _LINES_ON_A_PAGE] if mark.end > start])
        for index, (start, end, group) in enumerate(zip(cuts, cuts[1:], groups, strict=False))
    ]


def _sheet(start: float, end: float, marks: list[Mark], carried_over: list[Mark]) -> Sheet:
    sheet = Sheet(start, end, max(_LEAST_HEIGHT, _LINE * (len(marks) + 2)), marks, carried_over)
    lowest = -math.inf
    for index, mark in enumerate(marks):
        # Beside its place, but clear of the last line and with room for the rest.
        room = sheet.height - _MARGIN - _LINE * (len(marks) - 1 - index)
        mark.text_y = lowest = min(max(sheet.y(mark.start), lowest + _LINE), room)
    return sheet
