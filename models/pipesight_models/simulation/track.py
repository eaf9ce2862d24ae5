"""The crawler's path as a function of time, built up one move after another."""

import math

import numpy as np

from pipesight_models.simulation.camera import Pose, outward
from pipesight_models.simulation.chance import Chance
from pipesight_services.arrays import Array

_STEP = 0.05
_WAVES = 4


class Track:
    def __init__(self, chance: Chance) -> None:
        self._chance = chance
        self._rows = [np.array([[0.0, 0.0, 0.0, 1.0]])]
        self._clock = self._turn = 0.0
        self.now = 0.0
        """When the last move ends."""

    @property
    def z(self) -> float:
        return float(self._rows[-1][-1, 0])

    def wait(self, seconds: float) -> None:
        self._add(seconds)

    def drive(self, z: float, speed: float) -> None:
        """Start, travel at a wavering speed, slow down and stop at `z`."""
        chance = self._chance
        starting, braking = chance.between(0.4, 1.5), chance.between(0.8, 3)
        cruise = abs(z - self.z) / speed
        seconds = max(0.5, cruise + min(cruise, (starting + braking) / 2))
        time = _progress(seconds) * seconds
        pace = np.minimum(1, np.minimum(time / starting, (seconds - time + _STEP) / braking))
        pace *= np.exp(chance.between(0.05, 0.25) * chance.wiggle(len(time), 150))
        start = self.z
        self._add(seconds)[:, 0] = start + (z - start) * np.cumsum(pace) / pace.sum()

    def aim(self, clock: float, turn: float, rate: float) -> None:
        """Turn the head `turn` radians off the axis towards `clock`, or sweep round the ring to it."""
        first_clock = self._clock if self._turn else clock
        seconds = 0.4 + math.hypot(turn - self._turn, (clock - first_clock) * math.sin(turn)) / rate
        eased = _ease(seconds)
        turns = self._turn + (turn - self._turn) * eased
        directions = [outward(angle) for angle in first_clock + (clock - first_clock) * eased]
        self._add(seconds)[:, 1:3] = np.array(directions) * turns[:, None]
        self._clock, self._turn = clock, turn

    def look_ahead(self, rate: float) -> None:
        if self._turn:
            self.aim(self._clock, 0, rate)

    def zoom(self, factor: float) -> None:
        start = self._rows[-1][-1, 3]
        self._add(1.5)[:, 3] = start + (factor - start) * _ease(1.5)

    def samples(self) -> Array:
        """Rows of time, z, pan, tilt and zoom."""
        rows = np.concatenate(self._rows)
        return np.column_stack([np.arange(len(rows)) * _STEP, rows])

    def _add(self, seconds: float) -> Array:
        rows = np.repeat(self._rows[-1][-1:], len(_progress(seconds)), axis=0)
        self._rows.append(rows)
        self.now += len(rows) * _STEP
        return rows


def _progress(seconds: float) -> Array:
    steps = max(2, round(seconds / _STEP))
    return np.arange(1, steps + 1) / steps


def _ease(seconds: float) -> Array:
    """A motor's move: steady, with a soft start and stop."""
    progress = _progress(seconds)
    return np.asarray(0.4 * progress + 0.6 * progress * progress * (3 - 2 * progress))


class Motion:
    """A finished track, with the wander and shake of wheels on an uneven invert."""

    def __init__(self, chance: Chance, samples: Array) -> None:
        self._samples = samples
        self._rest = np.array(
            [chance.around(0.03), chance.between(-0.12, 0.25), *chance.generator.normal(0, 0.05, 3)]
        )
        self._wander = np.array([0.04, 0.012, 0.035, 0.025, 0.04]) * chance.between(0.3, 1.3)
        self._shake = np.array([0.002, 0.004, 0.003, 0.006, 0.004]) * chance.scale(0.25, 1.6)
        self._frequencies = chance.generator.uniform(0.08, 0.9, (5, _WAVES))
        self._phases = chance.generator.uniform(0, 2 * math.pi, (5, _WAVES))

    def pose(self, time: float) -> Pose:
        z, pan, tilt, zoom = self._at(time)
        # Both depend on the place and not on the time, so they cease when the crawler stops.
        wander = np.sin(self._frequencies * z + self._phases).sum(1) * self._wander * 0.7
        shake = np.sin(self._frequencies * z * 35 + self._phases).sum(1) * self._shake * 0.7
        x, y, yaw, pitch, roll = (self._rest + wander + shake).tolist()
        return Pose(z, x, y, pan + yaw, tilt + pitch, roll, zoom)

    def turn_rate(self, time: float) -> tuple[float, float]:
        before, after = self._at(time - _STEP), self._at(time)
        return (after[1] - before[1]) / _STEP, (after[2] - before[2]) / _STEP

    def _at(self, time: float) -> list[float]:
        position = min(max(time / _STEP, 0), len(self._samples) - 1)
        index = min(int(position), len(self._samples) - 2)
        first, second = self._samples[index : index + 2, 1:]
        return [float(value) for value in first + (second - first) * (position - index)]
