"""What each pixel's ray meets: first the bare cylinder, then whatever is drawn over it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from pipesight_models.simulation.camera import Pose
from pipesight_services.arrays import Array

FARTHEST = 40.0
"""Nothing is lit this far away."""
_PROBE_STEP = 4


@dataclass
class View:
    pose: Pose
    rays: Array
    """Unit directions in the pipe's frame: (3, height, width)."""
    wall: Array
    """Where each ray meets the bare cylinder: (3, height, width)."""
    turn: Array
    """That point's place round the pipe, from 0 to 1, clockwise from the invert."""
    depth: Array
    facing: Array
    """Cosine between the ray and the surface's normal."""
    surface: Array
    """uint8 red, green, blue and gloss."""
    owner: Array
    """uint8 mark of the shape that the pixel shows; 0 is sound pipe."""

    @classmethod
    def of_cylinder(cls, pose: Pose, camera_rays: Array) -> View:
        rays = (pose.rotation() @ camera_rays.reshape(3, -1)).reshape(camera_rays.shape)
        across = np.maximum(1 - rays[2] * rays[2], 1e-5)
        half = pose.x * rays[0] + pose.y * rays[1]
        facing = np.sqrt(half * half + across * (1 - pose.x**2 - pose.y**2))
        depth = np.minimum((facing - half) / across, FARTHEST)
        wall = rays * depth
        wall += np.array([pose.x, pose.y, pose.z], np.float32)[:, None, None]
        turn = cv2.phase(wall[1], -wall[0]) * (0.5 / np.pi)
        surface, owner = np.empty((*depth.shape, 4), np.uint8), np.zeros(depth.shape, np.uint8)
        return cls(pose, rays, wall, turn, depth, facing, surface, owner)

    def window(self, wanted: Callable[[View], Array]) -> View | None:
        """The rectangle of this view that holds the wanted pixels, found on a coarse grid to save time."""
        coarse = slice(None, None, _PROBE_STEP)
        left, top, width, height = cv2.boundingRect(wanted(self._part(coarse, coarse)).astype(np.uint8))
        if not width:
            return None
        return self._part(
            slice(max(0, top - 2) * _PROBE_STEP, (top + height + 1) * _PROBE_STEP),
            slice(max(0, left - 2) * _PROBE_STEP, (left + width + 1) * _PROBE_STEP),
        )

    def cover(self, where: Array, depth: Array, facing: Array | float, surface: Array, mark: int) -> None:
        """Show another surface in the chosen pixels."""
        np.copyto(self.depth, depth, where=where)
        np.copyto(self.facing, facing, where=where)
        np.copyto(self.owner, np.uint8(mark), where=where)
        cv2.copyTo(surface, where.view(np.uint8), self.surface)

    def _part(self, rows: slice, columns: slice) -> View:
        planes = (self.turn, self.depth, self.facing, self.surface, self.owner)
        return View(
            self.pose,
            self.rays[:, rows, columns],
            self.wall[:, rows, columns],
            *(plane[rows, columns] for plane in planes),
        )


class Shape(Protocol):
    def draw(self, view: View, mark: int) -> None:
        """Draw into the view, and set `owner` to `mark` where the shape shows."""


def nonzero(values: Array) -> Array:
    """Make an array safe to divide by."""
    return np.where(np.abs(values) < 1e-5, np.float32(1e-5), values)


def sample_tiled(texture: Array, across: Array, down: Array) -> Array:
    """Sample a repeating texture; one unit is one repeat."""
    # OpenCV's own wrapping leaves its vectorised path.
    columns = (across - np.floor(across)) * (texture.shape[1] - 1)
    rows = (down - np.floor(down)) * (texture.shape[0] - 1)
    return cv2.remap(texture, columns, rows, cv2.INTER_LINEAR)
