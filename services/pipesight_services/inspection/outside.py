"""Tells a manhole from the pipe: another colour all round, at an end of the run.

A manhole of the pipe's own colour is not recognised, and what is found there stays for the reviewer.
"""

from bisect import bisect
from collections.abc import Sequence
from itertools import chain

import numpy as np

from pipesight_services.arrays import Floats, Image
from pipesight_services.distance.track import DistanceTrack
from pipesight_services.features.motion import SAME_PICTURE, change_between, thumbnail
from pipesight_services.features.path import CameraPath, runs, shows_bore
from pipesight_services.inspection.result import JOINT_LABELS, UNCLASSIFIED, Sighting
from pipesight_services.video.coverage import Gap, GapReason
from pipesight_services.video.scenery import tint, tints_like

_LIKE_THE_PIPE, _UNLIKE_THE_PIPE = 1 / 2, 1 / 3
"""Shares of a picture in the pipe's colours. A manhole stays under the first, and mostly under the second."""
_LEAST_SECONDS = 3.0
_LEAST_DRIVE, _WIDEST_MANHOLE = 0.3, 2.0
_MOSTLY = 0.7
_RECENT = 600
_TAKEN_FOR_A_MANHOLE = {*JOINT_LABELS, "lateral", UNCLASSIFIED}


class Surroundings:
    def __init__(self) -> None:
        self._times: list[float] = []
        self._tints: list[Floats] = []
        self._under_way: list[bool] = []
        self._last: Image | None = None

    def add(self, time: float, image: Image) -> None:
        if not self._times or time - self._times[-1] > 0.9:
            self._times.append(time)
            self._tints.append(tint(image))
            small = thumbnail(image)
            moved = self._last is not None and change_between(self._last, small) >= SAME_PICTURE
            self._under_way.append(moved and shows_bore(small))
            self._last = small

    def changes(self, until: float) -> list[float]:
        """When the colours lately left the pipe's, or came back to them."""
        last = bisect(self._times, until)
        return [time for spell in self._foreign_spells(slice(max(last - _RECENT, 0), last)) for time in spell]

    def outside_pipe(
        self, sightings: Sequence[Sighting], track: DistanceTrack, path: CameraPath, gaps: Sequence[Gap]
    ) -> tuple[list[Sighting], list[tuple[float, float]]]:
        """The sightings that are of the pipe, and the times that explain the others."""
        kept, outside = list(sightings), []
        for start, end in self._foreign_spells(slice(None)):
            first, last = start <= self._times[0], end > self._times[-1]
            low, high = track.reach(start, end) or (np.nan, np.nan)
            ends = (track.along.min(), track.along.max()) if len(track) else (np.nan, np.nan)
            at_an_end = high - ends[0] < _WIDEST_MANHOLE or ends[1] - low < _WIDEST_MANHOLE
            if not (at_an_end or (np.isnan(low) and (first or last))):
                continue
            # The view into a lateral has other colours too, but the crawler cannot drive there.
            from_above = first and any(gap.reason is GapReason.NOT_PIPE and gap.end <= end for gap in gaps)
            certain = from_above or (high - low >= _LEAST_DRIVE and not _along_a_pipe(start, end, path))
            pieces = {one: one.parts or (one,) for one in kept}
            inside = [one for one in chain(*pieces.values()) if _share_within(one, start, end) >= _MOSTLY]
            # What blocks a pipe fills the picture too, but was in view before it did.
            approach = (
                one for one in chain(*pieces.values()) if one.start < start < one.end + _LEAST_SECONDS
            )
            blocking = {one.label for one in approach if one not in inside} - _TAKEN_FOR_A_MANHOLE
            inside = [one for one in inside if one.label not in blocking]
            aside = [
                one
                for one in inside
                if certain
                or (one.label == UNCLASSIFIED and (first or last))
                or (first and not path.sees_bore[path.row(one.key_time)])
            ]
            if aside or certain:
                touched = (some if set(some) & set(aside) else (one,) for one, some in pieces.items())
                kept = [one for one in chain(*touched) if one not in aside]
                outside.append((start, end))
        return sorted(kept, key=lambda one: one.start), outside

    def _foreign_spells(self, rows: slice) -> list[tuple[float, float]]:
        times, tints = np.array(self._times[rows]), np.array(self._tints[rows], np.float32)
        # A long stop must not pass for the usual colour, so only pictures taken under way count.
        under_way = np.array(self._under_way[rows], bool)
        if under_way.sum() < 2 * _LEAST_SECONDS:
            return []
        share = tints[:, tints_like(np.median(tints[under_way], axis=0))].sum(axis=1)
        foreign = (share < _LIKE_THE_PIPE) & (tints.sum(axis=1) > 0)
        ends = np.append(times, times[-1] + 1)
        plain = (run for run in runs(foreign) if np.median(share[slice(*run)]) < _UNLIKE_THE_PIPE)
        spells = [(float(times[first]), float(ends[last])) for first, last in plain]
        return [(start, end) for start, end in spells if end - start >= _LEAST_SECONDS]


def _along_a_pipe(start: float, end: float, path: CameraPath) -> bool:
    """A last length of pipe in another material still has its bore ahead."""
    return bool(path.sees_bore[path.row(start) : path.row(end) + 1].mean() > _MOSTLY)


def _share_within(sighting: Sighting, start: float, end: float) -> float:
    return (min(sighting.end, end) - max(sighting.start, start)) / max(sighting.end - sighting.start, 1e-9)
