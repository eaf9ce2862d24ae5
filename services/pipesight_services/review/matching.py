"""Which findings of a new analysis are those that people have already decided.

A wrong match would hide a new defect behind an old decision, and a missed one only costs a key press. So a
match needs the same label, mostly the same time in view, and boxes that do not contradict it.
"""

from collections import defaultdict
from collections.abc import Sequence

from pipesight.v1.inspection_pb2 import Finding, Gap
from pipesight.v1.review_edit_pb2 import ReviewedObservation
from pipesight.wording import ends, seconds
from pipesight_services.overlaps import area, shared_area

_LEAST_SHARED_TIME = 0.5
_SAME_VIEW_SECONDS = 1.0
_GAP_SLACK_SECONDS, _GAP_SLACK_DISTANCE = 0.05, 0.05

_Spans = list[tuple[float, float]]


def match_findings(
    reviewed: Sequence[ReviewedObservation], findings: Sequence[Finding], run: int
) -> dict[int, int]:
    """From an index in `reviewed` to one in the `findings` of `run`, one to one."""
    judged = {index: one for index, one in enumerate(reviewed) if one.HasField("finding")}
    matches = {index: one.observation.finding for index, one in judged.items() if one.run == run}
    taken = set(matches.values())
    if len(matches) == len(judged):
        return matches
    free = defaultdict(list)
    for number, finding in enumerate(findings):
        if number not in taken:
            free[finding.label].append((number, _spans(finding)))
    pairs = []
    for index in judged.keys() - matches.keys():
        old, old_spans = judged[index].finding, _spans(judged[index].finding)
        for number, spans in free[old.label]:
            shared = _shared_time(old_spans, spans)
            if shared >= _LEAST_SHARED_TIME and (place := _shared_place(old, findings[number])) != 0:
                pairs.append((-shared - (place or 0), index, number))
    for _, index, number in sorted(pairs):
        if index not in matches and number not in taken:
            matches[index] = number
            taken.add(number)
    return matches


def covers(known: Gap, gap: Gap) -> bool:
    """Whether someone who knows of one gap knows of the other. One dash can hide several stretches."""
    here, there = ([one.value for one in ends(which)] for which in (gap, known))
    beside = (
        min(here) < min(there) - _GAP_SLACK_DISTANCE or max(here) > max(there) + _GAP_SLACK_DISTANCE
        if here and there
        else False
    )
    return lasts_through(known, gap) and not beside


def lasts_through(known: Gap, gap: Gap) -> bool:
    return (
        known.reason == gap.reason
        and seconds(known.start) - _GAP_SLACK_SECONDS <= seconds(gap.start)
        and seconds(gap.end) <= seconds(known.end) + _GAP_SLACK_SECONDS
    )


def _spans(finding: Finding) -> _Spans:
    spans = [(seconds(one.start), seconds(one.end)) for one in finding.sightings]
    return spans or [(seconds(finding.start), seconds(finding.end))]


def _shared_time(first: _Spans, second: _Spans) -> float:
    if first == second:
        return 1.0
    both = sum(max(0.0, min(a[1], b[1]) - max(a[0], b[0])) for a in first for b in second)
    return both and both / max(sum(end - start for start, end in first + second) - both, both)


def _shared_place(first: Finding, second: Finding) -> float | None:
    """None unless both have a box on much the same picture."""
    apart = abs(seconds(first.key_time) - seconds(second.key_time))
    if apart > _SAME_VIEW_SECONDS or not (first.detections and second.detections):
        return None
    a, b = first.detections[0].box, second.detections[0].box
    both = shared_area(a, b)
    return both and both / (area(a) + area(b) - both)
