"""Follows the camera through one video: its motion, and its distance from the counter or a table."""

import sys
from functools import partial

import numpy as np

from pipesight_services.distance.counter import CounterReader
from pipesight_services.distance.places import Pictures
from pipesight_services.distance.request import DistanceRequest
from pipesight_services.distance.track import DistanceTrack, Source
from pipesight_services.features.path import CameraPath
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.runtime.sideline import Sideline

_CHUNKS_BEHIND = 8
"""The counter is read in bursts, and the features need not wait for one."""


class Follower:
    def __init__(self, request: DistanceRequest, pictures: Pictures) -> None:
        self._request = request
        self._counter = CounterReader(pictures) if request.read_counter and not request.table else None
        self._times, self._values = np.array(request.table, float).reshape(-1, 2).T
        self._paths: list[CameraPath] = []
        self._sideline = Sideline("distance", _CHUNKS_BEHIND)

    def close(self) -> None:
        self._sideline.close()

    def add(self, shown: list[int], path: CameraPath) -> None:
        """`shown` has, for each of the path's rows, the step in which its picture was sampled."""
        self._paths.append(path)
        if self._counter:
            self._sideline.add(partial(self._counter.add, shown, path))

    def flush(self) -> None:
        """Call it after the last step. The pictures must stay until `finish`."""
        if self._counter:
            self._sideline.add(self._counter.flush)

    def earliest_needed(self) -> int:
        self._sideline.wait()
        return self._counter.earliest_needed() if self._counter else sys.maxsize

    def stands(self, step: int) -> bool:
        self._sideline.wait()
        if self._counter or not self._request.table:
            return self._counter is not None and self._counter.stands(step)
        around = np.interp(
            step / STEPS_PER_SECOND + np.array([-1, 1]), self._times, self._values, np.nan, np.nan
        )
        return bool(around[0] == around[1])

    def finish(self, duration: float) -> tuple[DistanceTrack, CameraPath]:
        self._sideline.wait()
        path, unit = CameraPath.join(self._paths), self._request.unit
        if self._counter:
            readings, on_screen = self._counter.finish()
            return DistanceTrack.of(readings, on_screen or unit, Source.COUNTER, path), path
        # Pipe that a table reaches after the video has ended was not seen in it.
        rows = [row for row in self._request.table if row[0] <= duration]
        if rows and rows[-1][0] < duration < self._times[-1]:
            rows.append((duration, float(np.interp(duration, self._times, self._values))))
        return DistanceTrack.of(rows, unit, Source.TABLE, path), path
