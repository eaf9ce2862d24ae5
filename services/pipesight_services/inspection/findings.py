"""From sightings to findings."""

from bisect import bisect
from collections.abc import Sequence

from pipesight_services.distance.track import DistanceTrack
from pipesight_services.inspection.result import JOINT_LABELS, UNCLASSIFIED, Finding, Origin, Sighting

_SHORTEST_STOP_SECONDS = 4.0
_APPROACH_SECONDS, ADJOINING_SECONDS = 10.0, 3.0
_UNBROKEN_SECONDS = 1.0
_APPROACH_METRES = 1.0
_RECURRING = 3
_RECURRING_LABELS = (*JOINT_LABELS, "deposition")


def group_sightings(sightings: Sequence[Sighting], track: DistanceTrack | None = None) -> list[Finding]:
    """A defect glimpsed on the approach to a stop, or on leaving it, is the one that was stopped for.

    `sightings` are in order. Two stops are never joined: the localizer told them apart.
    """
    stops = list(filter(is_stop, sightings))
    groups: dict[Sighting, list[Sighting]] = {}
    for sighting in sightings:
        lead = sighting
        if not is_stop(sighting):
            stop = _stop_for(sighting, stops)
            if stop and track and _driven_between(sighting, stop, track) > _APPROACH_METRES:
                stop = None
            lead = stop or _glimpse_before(sighting, groups) or sighting
        groups.setdefault(lead, []).append(sighting)
    findings = [
        Finding(max(group, key=lambda one: (is_stop(one), one.confidence)), tuple(group))
        for group in groups.values()
    ]
    return sorted(findings, key=lambda finding: finding.best.start)


def fold_recurring(findings: list[Finding]) -> list[Finding]:
    for label in _RECURRING_LABELS:
        findings = _fold_recurring(findings, label)
    return findings


def _fold_recurring(findings: list[Finding], label: str) -> list[Finding]:
    """A box at joint after joint that the operator drove past is mostly how this pipe's sound joints look.

    So is a deposit that comes and goes along the invert. All may be real, so they stay, as one finding. Its
    briefest sighting shows what they are.
    """
    passed = [one for one in findings if not is_stop(one.best) and one.best.label == label]
    if len(passed) < _RECURRING:
        return findings
    briefest = min((finding.best for finding in passed), key=lambda one: one.end - one.start)
    sightings = sorted((one for finding in passed for one in finding.sightings), key=lambda one: one.start)
    places = [finding.distance for finding in passed if finding.distance is not None]
    extent = (min(places), max(places)) if len(places) == len(passed) else (None, None)
    folded = Finding(briefest, tuple(sightings), *extent)
    return [folded, *(finding for finding in findings if finding not in passed)]


def _driven_between(glimpse: Sighting, stop: Sighting, track: DistanceTrack) -> float:
    start, end = min(glimpse.end, stop.end), max(glimpse.start, stop.start)
    reach = track.reach(start, end) if start < end else None
    return reach[1] - reach[0] if reach else 0.0


def is_stop(sighting: Sighting) -> bool:
    return sighting.origin is Origin.LOCALIZER and sighting.end - sighting.start >= _SHORTEST_STOP_SECONDS


def _glimpse_before(glimpse: Sighting, groups: dict[Sighting, list[Sighting]]) -> Sighting | None:
    """The two models often hand one passing defect back and forth, without a break."""
    lead = next(reversed(groups), None)
    if lead and lead.label == glimpse.label and glimpse.start - groups[lead][-1].end <= _UNBROKEN_SECONDS:
        return lead
    return None


def _stop_for(glimpse: Sighting, stops: Sequence[Sighting]) -> Sighting | None:
    """The stop that a glimpse leads to or trails from. A defect leaves the view as the crawler nears it."""
    following = bisect(stops, glimpse.start, key=lambda stop: stop.start)
    for stop in reversed(stops[max(following - 1, 0) : following + 1]):
        apart = max(stop.start - glimpse.end, glimpse.start - stop.end)
        approach = glimpse.label == stop.label != UNCLASSIFIED and glimpse.start < stop.start
        reach = _APPROACH_SECONDS if approach else ADJOINING_SECONDS
        if glimpse.label in (stop.label, UNCLASSIFIED) and apart <= reach:
            return stop
    return None
