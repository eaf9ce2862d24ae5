"""Where the camera was, by time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from pipesight_services.arrays import Array, Floats
from pipesight_services.distance.request import Unit
from pipesight_services.features.path import CameraPath

_FEET_PACE = 0.35
"""Units a second. A crawler that usually goes faster than this is not counting metres."""
_TOP_SPEED, _LEAST_RESET, _SETS_THE_WAY = 2.0, 0.3, 2.0
_ANOTHER_PIPE = 10_000.0
_SAME_MOMENT = 0.4
_SURE_SECONDS, _SURE_METRES, _LONGEST_BRIDGE = 3.1, 0.3, 20.0
_STOP_SECONDS, _STOP_METRES = 3.0, 0.07


class Source(Enum):
    COUNTER = "counter"
    TABLE = "table"


@dataclass(frozen=True, eq=False)
class DistanceTrack:
    times: Floats
    values: Floats
    """As the counter or the table has them."""
    along: Floats
    """In metres, and running on through a reset. It is for comparing places, and never reported."""
    resets: Array
    """Whether the counter was set anew between each reading and the next."""
    unit: Unit | None
    source: Source
    scale: float = 1.0
    """`along` for one unit. An unknown unit is judged by the pace, but only for thresholds."""

    @classmethod
    def of(
        cls, readings: Sequence[tuple[float, float]], unit: Unit | None, source: Source, path: CameraPath
    ) -> DistanceTrack:
        times, values = np.array(readings, float).reshape(-1, 2).T
        seconds, changes = np.diff(times), np.diff(values)
        paces = np.abs(changes / seconds)[changes != 0]
        likely = Unit.FEET if len(paces) and np.median(paces) > _FEET_PACE else Unit.METERS
        scale = (unit or likely).value
        metres = values * scale
        moves = np.diff(metres)
        leaps = np.abs(moves) > _TOP_SPEED * np.maximum(seconds, 1)
        stood = ~path.changed(times[:-1], times[1:]) & (seconds <= _SURE_SECONDS)
        zeroed = (values[1:] == 0) & (np.abs(moves) > _LEAST_RESET)
        in_place = stood & (leaps | zeroed)
        # Some counters count down, and some surveys are recorded on the way back.
        driven = np.cumsum(moves * ~(leaps | in_place))
        way = np.sign([*driven[np.abs(driven) > _SETS_THE_WAY], 1])[0]
        scale, metres, moves = scale * way, metres * way, moves * way
        elsewhere = ~stood & leaps & (moves < 0)
        travel = np.select([in_place, elsewhere], [0.0, _ANOTHER_PIPE], moves)
        return cls(
            times, values, np.cumsum([*metres[:1], *travel]), in_place | elsewhere, unit, source, scale
        )

    def __len__(self) -> int:
        return len(self.times)

    def value_at(self, time: float) -> float | None:
        value = self._at(self.values, time)
        return None if value is None else round(value, 2) + 0.0

    def values_around(self, start: float, end: float) -> tuple[float | None, float | None]:
        """On the last picture before a time that was not seen, and on the first after it."""
        before = (value for time in (start, start - 0.7) if (value := self.value_at(time)) is not None)
        after = (value for time in (end, end + 0.7) if (value := self.value_at(time)) is not None)
        return next(before, None), next(after, None)

    def along_at(self, time: float) -> float | None:
        return self._at(self.along, time)

    def shown(self, along: float, row: int) -> float:
        """The value at a place, as it was counted at one reading."""
        return round(float(self.values[row] + (along - self.along[row]) / self.scale), 2) + 0.0

    @cached_property
    def legs(self) -> Array:
        """How many resets came before each reading."""
        return np.cumsum([0, *self.resets])

    def reach(self, start: float, end: float) -> tuple[float, float] | None:
        """The least and the greatest `along` in a time."""
        ends = [place for place in map(self.along_at, (start, end)) if place is not None]
        places = np.append(self.along[self._rows(start, end)], ends)
        return (float(places.min()), float(places.max())) if len(places) else None

    def stops(self, start: float, end: float) -> list[tuple[float, float]]:
        """When the camera stood, within a time. A reset ends a stop."""
        rows, found = self._rows(start, end), []
        first = rows.start
        for row in range(rows.start + 1, rows.stop + 1):
            if (
                row == rows.stop
                or self.resets[row - 1]
                or abs(self.along[row] - self.along[first]) > _STOP_METRES
            ):
                if self.times[row - 1] - self.times[first] >= _STOP_SECONDS:
                    found.append((float(self.times[first]), float(self.times[row - 1])))
                first = row
        return found

    def was_reset(self, start: float, end: float) -> bool:
        rows = self._rows(start, end)
        return bool(self.resets[rows.start : max(rows.stop - 1, 0)].any())

    def readings(self) -> list[tuple[float, float]]:
        """With the seconds put back that were skipped because the pace was steady."""
        skipped = self.times[:-1][np.isclose(np.diff(self.times), 2) & (self.source is Source.COUNTER)] + 1
        between = [(time, value) for time in skipped.tolist() if (value := self.value_at(time)) is not None]
        return sorted([*zip(self.times.tolist(), self.values.tolist(), strict=True), *between])

    @cached_property
    def _bridged(self) -> Array:
        """Whether the places between each reading and the next follow from the two."""
        seconds, metres = np.diff(self.times), np.abs(np.diff(self.along))
        brief = (seconds <= _SURE_SECONDS) & (metres <= _TOP_SPEED * np.maximum(seconds, 1))
        near = (seconds <= _LONGEST_BRIDGE) & (metres <= _SURE_METRES)
        return np.asarray(~self.resets & (brief | near | (self.source is Source.TABLE)))

    def _rows(self, start: float, end: float) -> slice:
        return slice(*np.searchsorted(self.times, [start - 1e-6, end + 1e-6]).tolist())

    def _at(self, column: Floats, time: float) -> float | None:
        after = int(np.searchsorted(self.times, time))
        around = slice(max(after - 1, 0), after + 1)
        if 0 < after < len(self) and self._bridged[after - 1]:
            return float(np.interp(time, self.times[around], column[around]))
        apart = np.abs(self.times[around] - time)
        return float(column[around][apart.argmin()]) if (apart <= _SAME_MOMENT).any() else None
