"""The crawler's lens and pose.

Lengths are in pipe radii. x points right, y down and z along the pipe. A clock angle is in radians,
clockwise from the crown.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from pipesight_models.simulation.chance import Chance
from pipesight_services.arrays import Array


def outward(clock: float) -> tuple[float, float]:
    """The direction from the pipe's axis to the wall at a clock angle."""
    return math.sin(clock), -math.cos(clock)


@dataclass(frozen=True)
class Pose:
    z: float
    x: float = 0.0
    y: float = 0.0
    pan: float = 0.0
    tilt: float = 0.0
    """With `pan`, the head's turn in radians, rightward and downward."""
    roll: float = 0.0
    zoom: float = 1.0

    def rotation(self) -> Array:
        turn = cv2.Rodrigues(np.array([-self.tilt, self.pan, 0.0]))[0]
        roll = cv2.Rodrigues(np.array([0.0, 0.0, self.roll]))[0]
        return np.asarray(turn @ roll, np.float32)


@dataclass(frozen=True)
class Lens:
    focal_length: float
    """In half picture widths."""
    barrel: float

    @classmethod
    def draw(cls, chance: Chance) -> Lens:
        return cls(1 / math.tan(math.radians(chance.between(62, 98)) / 2), chance.between(0, 0.22))

    def rays(self, width: int, height: int, zoom: float) -> Array:
        """A unit ray for each pixel, in the camera's frame: (3, height, width)."""
        return _rays(self.focal_length * zoom, self.barrel, width, height)


@lru_cache(maxsize=4)
def _rays(focal_length: float, barrel: float, width: int, height: int) -> Array:
    x = (np.arange(width, dtype=np.float32)[None] - (width - 1) / 2) * (2 / width / focal_length)
    y = (np.arange(height, dtype=np.float32)[:, None] - (height - 1) / 2) * (2 / width / focal_length)
    squared = x * x + y * y
    z = 1 / (1 + barrel * squared)
    inverse_length = 1 / np.sqrt(squared + z * z)
    return np.stack([x * inverse_length, y * inverse_length, z * inverse_length])
