"""One finding for a defect that the camera comes to again: at the same stop, or on the way back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pipesight_services.distance.track import DistanceTrack
from pipesight_services.inspection.findings import ADJOINING_SECONDS, is_stop
from pipesight_services.inspection.result import UNCLASSIFIED, Finding

_SAME_STOP_SECONDS = 15.0


@dataclass(frozen=True)
class Odometer:
    """A track, and how far it can be trusted."""

    track: DistanceTrack
    tolerance: float
    slip: float
    """The error per length that is travelled back."""
    exact: bool
    """False for the picture's flow, which can only say roughly that the camera is back somewhere."""

    @cached_property
    def length(self) -> float:
        return float(np.ptp(self.track.along))


@dataclass(frozen=True)
class _Visit:
    finding: Finding
    place: float
    """Of the camera at the key frame."""
    low: float
    high: float
    """Between these it had the defect in view."""
    stopped: bool


def merge_revisits(findings: Sequence[Finding], odometer: Odometer) -> list[Finding]:
    """`findings` are in order. One whose place is unknown is never merged."""
    track = odometer.track
    visits: list[_Visit] = []
    unplaced = []
    for finding in findings:
        if (visit := _visit(finding, track)) is None:
            unplaced.append(finding)
            continue
        while (earlier := _match(visits, visit, odometer)) is not None:
            visits.remove(earlier)
            visit = _merged(earlier, visit)
            # A stop that has only now got a name may have had an approach.
            if earlier.finding.best.label != UNCLASSIFIED:
                break
        if not _is_idle_return(visit, odometer):
            visits.append(visit)
    return sorted([*unplaced, *(visit.finding for visit in visits)], key=lambda one: one.best.start)


def _visit(finding: Finding, track: DistanceTrack) -> _Visit | None:
    place = track.along_at(finding.best.key_time)
    if place is None:
        return None
    reaches = (track.reach(*(one.in_view or (one.start, one.end))) for one in finding.sightings)
    places = [place, *(end for reach in reaches if reach for end in reach)]
    stopped = bool(track.stops(finding.best.start, finding.best.end))
    return _Visit(finding, place, min(places), max(places), stopped)


def _is_idle_return(visit: _Visit, odometer: Odometer) -> bool:
    """The localizer takes reversing for interest. With no box and no stop, it is only the way back."""
    best = visit.finding.best
    start, end = (odometer.track.along_at(time) for time in (best.start, best.end - 1))
    backwards = start is not None and end is not None and end < start - odometer.tolerance
    seen_before = (reach := odometer.track.reach(0, best.start)) is not None and reach[0] <= visit.place
    return odometer.exact and best.label == UNCLASSIFIED and not visit.stopped and backwards and seen_before


def _match(visits: list[_Visit], later: _Visit, odometer: Odometer) -> _Visit | None:
    fitting = [(misfit, one) for one in visits if (misfit := _misfit(one, later, odometer))]
    return min(fitting, key=lambda pair: pair[0])[1] if fitting else None


def _misfit(earlier: _Visit, later: _Visit, odometer: Odometer) -> tuple[bool, float, float] | None:
    """How badly two visits fit as one defect, or None if they cannot be one."""
    first, second = earlier.finding, later.finding
    if first.clock and second.clock and first.clock.hours_from(second.clock) > 2:
        return None
    apart = max(earlier.low - later.place, later.place - earlier.high, 0.0)
    if apart > 3 * odometer.tolerance + odometer.slip * odometer.length:
        return None
    between = odometer.track.reach(first.best.key_time, second.best.key_time) or (later.place, later.place)
    back = between[1] - later.place
    alike = first.best.label == second.best.label
    unnamed = UNCLASSIFIED in (first.best.label, second.best.label)
    if back > odometer.tolerance:
        # Back at the start and then in again, the camera may be in another pipe.
        restarted = (
            between[0] < min(later.place, earlier.low) - 2 and between[0] < np.min(odometer.track.along) + 1
        )
        # In passing, the detector often takes a defect for another that it sits like.
        same_spot = odometer.exact and not later.stopped and first.clock and second.clock
        fits = (alike or unnamed or same_spot) and apart <= odometer.tolerance + odometer.slip * back
        # Flow can mistake the direction, and must not cost a defect that the operator stopped at.
        may_hide_a_stop = later.stopped or (first.best.label == UNCLASSIFIED and not alike)
        fits = fits and not restarted and (odometer.exact or not may_hide_a_stop)
    elif earlier.stopped and later.stopped:
        # Connections often face each other, and a view of the wall does not say which side it is.
        told_apart = first.best.label != "lateral" or (first.clock and second.clock)
        stood = abs(later.place - earlier.place) <= odometer.tolerance / 2
        fits = odometer.exact and stood and (unnamed or (alike and told_apart))
    else:
        # A defect leaves the view as the crawler draws level with it.
        adjoins = later.low <= earlier.high + odometer.tolerance / 3 or (alike and later.stopped)
        fits = odometer.exact and (alike or unnamed) and adjoins
        fits = fits and abs(later.place - earlier.place) <= 3 * odometer.tolerance
    return (not alike, apart, abs(later.place - earlier.place)) if fits else None


def _merged(earlier: _Visit, later: _Visit) -> _Visit:
    """The first visit leads, because the counter slips on the way back, unless the later one says more."""
    at_one_stop = later.finding.best.start - earlier.finding.best.end < _SAME_STOP_SECONDS

    def merit(visit: _Visit) -> tuple[bool, bool, float]:
        best = visit.finding.best
        return best.label != UNCLASSIFIED, visit.stopped, (best.end - best.start) * at_one_stop

    lead = max(earlier, later, key=merit)
    sightings = sorted([*earlier.finding.sightings, *later.finding.sightings], key=lambda one: one.start)
    best, stop = lead.finding.best, later.finding.best
    adjoins = stop.start - best.end <= ADJOINING_SECONDS
    if lead is earlier and adjoins and is_stop(stop) and not is_stop(best):
        # Only the approach had a box. It names the defect, but the stop is what there is to watch.
        start, confidence = min(best.key_time, stop.start), max(best.confidence, stop.confidence)
        longer = replace(best, start=start, end=stop.end, confidence=confidence, origin=stop.origin)
        sightings = [longer if one is best else one for one in sightings if one is not stop]
        best = longer
    return replace(lead, finding=replace(lead.finding, best=best, sightings=tuple(sightings)))
