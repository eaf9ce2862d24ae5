"""Seeded draws, and the noise that textures are made of."""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from pipesight_services.arrays import Array
from pipesight_services.errors import InputError


class Chance:
    """A random stream. Each purpose has its own, so that changing one part of a survey leaves the rest."""

    def __init__(self, seed: int, purpose: str) -> None:
        if seed < 0:
            raise InputError(f"seed must not be negative, not {seed}")
        self.generator = np.random.default_rng([seed, *purpose.encode()])

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.generator.random()

    def scale(self, low: float, high: float) -> float:
        """Log-uniform: small values are the common ones."""
        return math.exp(self.between(math.log(low), math.log(high)))

    def whole(self, low: int, high: int) -> int:
        """Both ends are included."""
        return int(self.generator.integers(low, high + 1))

    def around(self, spread: float) -> float:
        return float(self.generator.normal(0, spread))

    def happens(self, probability: float) -> bool:
        return self.generator.random() < probability

    def pick[T](self, options: Sequence[T]) -> T:
        return options[self.whole(0, len(options) - 1)]

    def weighted[T](self, weights: Mapping[T, float]) -> T:
        shares = np.array(list(weights.values()), float)
        return list(weights)[self.generator.choice(len(shares), p=shares / shares.sum())]

    def tint(self, colour: Sequence[float], spread: float = 0.04) -> Array:
        factors = self.generator.normal(1, spread, 3) * self.between(0.85, 1.1)
        return np.asarray(np.array(colour) * factors, np.float32)

    def noise(self, shape: tuple[int, int], cell: float, stretch: float = 1.0) -> Array:
        """Tiling noise of about unit spread, with blobs `cell` wide and `stretch` times as tall."""
        rows, columns = max(2, round(shape[0] / cell / stretch)), max(2, round(shape[1] / cell))
        grid = np.pad(self.generator.standard_normal((rows, columns), np.float32), 2, mode="wrap")
        top, left = round(2 * shape[0] / rows), round(2 * shape[1] / columns)
        large = cv2.resize(grid, (shape[1] + 2 * left, shape[0] + 2 * top), interpolation=cv2.INTER_CUBIC)
        return large[top : top + shape[0], left : left + shape[1]]

    def fractal(self, shape: tuple[int, int], cell: float, stretch: float = 1.0) -> Array:
        """Noise with ragged edges, as stains and broken surfaces have."""
        total = np.zeros(shape, np.float32)
        for octave in range(4):
            total += 0.8 * 0.6**octave * self.noise(shape, max(1.5, cell / 2.6**octave), stretch)
        return total

    def wiggle(self, length: int, cell: float) -> Array:
        """A ragged curve whose ends meet."""
        return np.asarray(self.fractal((2, length), cell)[0])


def to_bytes(values: Array, scale: float = 1.0) -> Array:
    """Scale and saturate to uint8."""
    return cv2.convertScaleAbs(np.maximum(values, 0), alpha=scale)
