"""Gives findings their distances and clock positions, and leaves one for each physical defect."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pipesight_services.distance.track import DistanceTrack, Source
from pipesight_services.features.path import CameraPath
from pipesight_services.inspection.clock import axis_at, clock_of
from pipesight_services.inspection.findings import fold_recurring, group_sightings
from pipesight_services.inspection.long_defects import join_long_defects
from pipesight_services.inspection.result import Finding, Sighting
from pipesight_services.inspection.revisits import Odometer, merge_revisits

_APPROACH_METRES = 1.5
_PACE_IN, _PACE_BACK = 0.15, 0.3
"""Usual speeds, in metres a second."""
_WAY_SECONDS = 4.0


def place_findings(
    sightings: Sequence[Sighting], track: DistanceTrack, path: CameraPath, aspect: float
) -> list[Finding]:
    """`sightings` are in order. `aspect` is the picture's width over its height."""
    findings = [
        replace(_with_clock(finding, track, path, aspect), distance=_distance(finding.best, track))
        for finding in group_sightings(sightings, track)
    ]
    odometer = Odometer(track, 0.4, 0.03, exact=True) if len(track) else _by_flow(path)
    findings = fold_recurring(join_long_defects(merge_revisits(findings, odometer), track))
    return sorted(findings, key=lambda finding: finding.best.start)


def _with_clock(finding: Finding, track: DistanceTrack, path: CameraPath, aspect: float) -> Finding:
    best = finding.best
    if best.box is None or (axis := axis_at(best.key_time, path, track)) is None:
        return finding
    return replace(finding, clock=clock_of(best.box, best.label, axis, aspect))


def _distance(sighting: Sighting, track: DistanceTrack) -> float | None:
    """What an operator would log: the counter on the key frame, or at the stop that it leads to."""
    time, place = sighting.key_time, track.along_at(sighting.key_time)
    stops = track.stops(sighting.start, sighting.end)
    # Who zeroes the counter at a defect means the new value.
    if renewed := [start for start, _ in stops if start > time and track.was_reset(time, start)]:
        stops = [stop for stop in stops if stop[0] >= renewed[0]]
    if not stops or any(start <= time <= end for start, end in stops):
        return track.value_at(time)
    start, end = min(stops, key=lambda stop: min(abs(stop[0] - time), abs(stop[1] - time)))
    stop = track.along_at(end)
    near = place is not None and stop is not None and abs(stop - place) <= _APPROACH_METRES
    return track.value_at((start + end) / 2 if near else time)


def _by_flow(path: CameraPath) -> Odometer:
    """With no counter, time under way stands in for distance. Flow fails at speed, but keeps its sign."""
    before, after = (path.advance[path.row(path.times + shift)] for shift in (-_WAY_SECONDS, _WAY_SECONDS))
    along = np.cumsum(path.rolling * np.where(after < before, -_PACE_BACK, _PACE_IN))
    track = DistanceTrack(path.times, along, along, np.zeros(len(along[1:]), bool), None, Source.TABLE)
    return Odometer(track, 0.6, 0.6, exact=False)
