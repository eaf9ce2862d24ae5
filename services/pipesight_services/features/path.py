"""How the camera moved and what it faced through a video, by time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipesight_services.arrays import Array, Floats, Image
from pipesight_services.features.motion import FLOW_UNIT, MOTION_NAMES, pose
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.video.clock import MAX_FRAME_SPACING

_PLAIN_BORE = 1.3
_BORE_JUMP = 0.12


@dataclass(frozen=True, eq=False)
class CameraPath:
    """One row for each seen step."""

    times: Floats
    motion: Floats
    fresh: Array

    @classmethod
    def join(cls, parts: Sequence[CameraPath]) -> CameraPath:
        none = cls(np.zeros(0), np.zeros((0, len(MOTION_NAMES))), np.zeros(0, bool))
        columns = zip(*((one.times, one.motion, one.fresh) for one in (none, *parts)), strict=True)
        return cls(*map(np.concatenate, columns))

    def __getitem__(self, rows: slice) -> CameraPath:
        return CameraPath(self.times[rows], self.motion[rows], self.fresh[rows])

    def column(self, name: str) -> Floats:
        return self.motion[:, MOTION_NAMES.index(name)]

    def rate(self, name: str) -> Floats:
        """Pan, tilt or forward, in pictures per step."""
        return np.asarray(np.sinh(self.column(name)) * FLOW_UNIT)

    def row(self, time: float | Floats) -> Array:
        """The last row that starts by then, or the first."""
        return np.asarray(np.maximum(np.searchsorted(self.times, np.add(time, 1e-6)) - 1, 0))

    @cached_property
    def shown_since(self) -> Floats:
        """When each row's picture first appeared."""
        return np.maximum.accumulate(np.where(self.fresh, self.times, 0.0))

    def changed(self, start: Floats, end: Floats) -> Array:
        """Whether a new picture came after each start, by its end."""
        if not len(self.times):
            return np.zeros(len(start), bool)
        return np.asarray(self.shown_since[self.row(end)] > start + 1e-6)

    def unchanged(self, start: Floats, end: Floats) -> Array:
        """Whether one picture was seen throughout."""
        if not len(self.times):
            return np.zeros(len(start), bool)
        seen = (self.row(end) - self.row(start) + 1) / STEPS_PER_SECOND >= end - start
        return np.asarray(seen & ~self.changed(start, end))

    @cached_property
    def sees_bore(self) -> Array:
        """The picture has a dark far end, of the pipe or of a lateral."""
        return np.asarray(self.column("bore_depth") > _PLAIN_BORE)

    @cached_property
    def bore(self) -> Floats:
        """Its centre, in fractions of the picture from the top left."""
        return np.stack([self.column("bore_across"), self.column("bore_down")], axis=1) / 4 + 0.5

    @cached_property
    def views(self) -> Array:
        """A number that stays the same while the camera keeps one bore in view."""
        shifts = np.abs(np.diff(self.bore, axis=0)).max(axis=1)
        kept = self.sees_bore[1:] & self.sees_bore[:-1] & (shifts < _BORE_JUMP)
        return np.cumsum([True, *~kept][: len(self.times)])

    @cached_property
    def rolling(self) -> Floats:
        """At each new picture, the seconds since the last if the bore stayed put, as it does under way."""
        rows = np.flatnonzero(self.fresh)
        steady = np.abs(np.diff(self.bore[rows], axis=0)).max(axis=1) < _BORE_JUMP / 3
        seconds, rolling = np.diff(self.times[rows]), np.zeros(len(self.times))
        rolling[rows[1:]] = seconds * (
            steady & (np.diff(self.views[rows]) == 0) & (seconds <= MAX_FRAME_SPACING)
        )
        return rolling

    def rolling_time(self, start: float, end: float) -> float:
        return float(self.rolling[(self.times > start) & (self.times <= end)].sum())

    @cached_property
    def advance(self) -> Floats:
        """The outward flow summed before each row. It is a rough odometer, and falls short on plain walls."""
        ahead = np.append(np.diff(self.views) == 0, False)[: len(self.times)]
        flow = self.rate("forward") * (
            ahead & (np.hypot(self.rate("pan"), self.rate("tilt")) < _BORE_JUMP / 2)
        )
        return np.asarray(np.cumsum(flow) - flow)


def shows_bore(small: Image) -> bool:
    """Whether a thumbnail has a dark far end near its middle."""
    across, down, depth, _ = pose(small)
    return bool(depth > _PLAIN_BORE and max(abs(across), abs(down)) < 1)


def runs(mask: Array) -> list[tuple[int, int]]:
    """The half-open ranges in which a mask is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
