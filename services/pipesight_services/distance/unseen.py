"""Coverage by distance: the pipe that no pass showed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from pipesight_services.distance.track import DistanceTrack, Source
from pipesight_services.features.path import CameraPath, runs
from pipesight_services.video.clock import MAX_FRAME_SPACING
from pipesight_services.video.coverage import Gap, GapReason

TOO_FAST = 0.5
"""Metres a second: over three times the 30 feet a minute that specifications allow."""
_SIGHT = 0.75
"""Metres that one picture shows ahead. A shorter dash hides nothing."""
_SLACK = 1.0
"""Metres that a counter may run while the cable tightens and the camera stands."""
_LEAST_GAP = 0.1
_LEAST_FREEZE = 2.0

Span = tuple[float, float]


@dataclass(frozen=True)
class PipeGap:
    gap: Gap
    """When the camera passed there."""
    start: float
    end: float
    """In the track's values."""


@dataclass(frozen=True)
class PipeCoverage:
    start: float
    end: float
    seen_fraction: float
    gaps: tuple[PipeGap, ...]


def cover_pipe(track: DistanceTrack, path: CameraPath, gaps: Sequence[Gap]) -> PipeCoverage | None:
    """`gaps` are those in time. The result adds the reasons that only distance shows."""
    if not np.diff(track.along)[~track.resets].any():
        return None
    track = _cut_at(track, gaps)
    times, along = track.times, track.along
    # One reason, or None, for the travel from each reading to the next.
    reasons: list[GapReason | None] = [None] * (len(track) - 1)
    frozen_since = {}
    for first, last, since in _dashes(track, path):
        reasons[first:last] = [GapReason.TOO_FAST if since is None else GapReason.FROZEN] * (last - first)
        frozen_since[first] = since
    for first, last in _blind_runs(track, path):
        reasons[first:last] = [GapReason.FROZEN] * (last - first)
    for gap in gaps:
        first, last = np.searchsorted(times, [gap.start + 1e-6, gap.end - 1e-6]).tolist()
        for link in range(max(first - 1, 0), min(last, len(reasons))):
            reasons[link] = gap.reason

    links = np.flatnonzero(~track.resets).tolist()
    spans = {link: (min(along[link : link + 2]), max(along[link : link + 2])) for link in links}
    travelled = _union(spans.values())
    settled = _union(spans[link] for link in links if reasons[link] is None)
    found = []
    for (reason, _), run in groupby(links, key=lambda link: (reasons[link], track.legs[link])):
        if reason is None:
            continue
        passed = list(run)
        least = _SIGHT if reason is GapReason.TOO_FAST else _LEAST_GAP
        for low, high in _without(_union(spans[link] for link in passed), settled):
            if high - low >= least:
                over = [link for link in passed if spans[link][0] < high and spans[link][1] > low]
                start = frozen_since.get(over[0])
                when = Gap(
                    float(times[over[0]] if start is None else start), float(times[over[-1] + 1]), reason
                )
                found.append(
                    ((low, high), PipeGap(when, *sorted(track.shown(x, over[0]) for x in (low, high))))
                )
                settled = _union([*settled, (low, high)])
    length, hidden = (sum(high - low for low, high in some) for some in (travelled, (s for s, _ in found)))
    start, end = sorted(float(track.values[row]) for row in (along.argmin(), along.argmax()))
    in_order = tuple(gap for _, gap in sorted(found, key=lambda one: one[0]))
    return PipeCoverage(start, end, max(1 - hidden / length, 0.0), in_order)


def _cut_at(track: DistanceTrack, gaps: Sequence[Gap]) -> DistanceTrack:
    """A table's rows may be far apart, and a gap between two hides only its own share."""
    if track.source is not Source.TABLE:
        return track
    edges = np.array([time for gap in gaps for time in (gap.start, gap.end)])
    edges = edges[(edges > track.times[0]) & (edges < track.times[-1])]
    times = np.union1d(track.times, edges[~track.resets[np.searchsorted(track.times, edges) - 1]])
    values, along = (np.interp(times, track.times, column) for column in (track.values, track.along))
    resets = track.resets[np.searchsorted(track.times, times[1:]) - 1]
    return replace(track, times=times, values=values, along=along, resets=resets)


def _dashes(track: DistanceTrack, path: CameraPath) -> Iterator[tuple[int, int, float | None]]:
    """The first and last reading of each run that is too fast, and since when a frozen picture hid it."""
    times, metres = track.times, np.abs(np.diff(track.along)) * ~track.resets
    moved = np.flatnonzero(metres)
    if not len(moved):
        return
    since = np.maximum.accumulate(np.where([True, *(metres > 0)], times, 0))[:-1]
    held = times[1:] - since
    # A slow source, like a counter of whole metres, saves up its travel for the next change.
    period = min(float(np.median(held[moved])), MAX_FRAME_SPACING + 1)
    speeds = metres / np.maximum(np.diff(times), np.minimum(held, period + 1 if period > 2 else period))
    for first, last in runs(speeds > TOO_FAST):
        if (length := metres[first:last].sum()) < _SIGHT:
            continue
        still_since = max(since[first], path.shown_since[path.row(times[first])])
        frozen = times[first] - still_since >= _LEAST_FREEZE and metres[first] > 0.7 * length
        # A freeze looks like a stop, so it is taken to be no longer than the travel could have lasted.
        earliest = times[first] - 2 * length / np.median(speeds[moved])
        yield first, last, float(max(still_since, earliest)) if frozen else None


def _blind_runs(track: DistanceTrack, path: CameraPath) -> Iterator[tuple[int, int]]:
    """Where the counter ran on over a picture that stood for longer than any slow source's."""
    for first, last in runs(path.unchanged(track.times[:-1], track.times[1:]) & ~track.resets):
        along = track.along[first : last + 1]
        if track.times[last] - track.times[first] > MAX_FRAME_SPACING and np.ptp(along) >= _SLACK:
            moves = np.flatnonzero(np.diff(along))
            yield first + int(moves[0]), first + int(moves[-1]) + 1


def _union(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for low, high in sorted(spans):
        if joined and low <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], high))
        elif low < high:
            joined.append((low, high))
    return joined


def _without(spans: list[Span], others: list[Span]) -> Iterator[Span]:
    for low, high in spans:
        for start, end in others:
            if start < high and end > low:
                if start > low:
                    yield low, start
                low = end
        if low < high:
            yield low, high
