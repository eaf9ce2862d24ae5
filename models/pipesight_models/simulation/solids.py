"""Things that stand inside the pipe: lumps, flat rings and the water."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipesight_models.simulation.camera import outward
from pipesight_models.simulation.view import View, nonzero, sample_tiled
from pipesight_services.arrays import Array

PLATE_SIZE = 384
_MATT = 0.72
"""Keeps a surface that faces the lamp out of the wall's mirror-like highlight."""


@dataclass(frozen=True)
class Lump:
    """An ellipsoid: a stone, a bank of silt, a bulge in the wall or, when very long, a crossing pipe."""

    z: float
    clock: float
    offset: float
    """From the pipe's axis, towards `clock`."""
    radii: tuple[float, float, float]
    """Sideways, outward and along the pipe."""
    skin: Array | None
    """None keeps the wall's own surface."""
    raggedness: float = 0.0
    sideways: float = 0.0

    def draw(self, view: View, mark: int) -> None:
        out_x, out_y = outward(self.clock)
        axes = np.array([[-out_y, out_x, 0], [out_x, out_y, 0], [0, 0, 1]], np.float32)
        radii = np.array(self.radii, np.float32)
        eye = axes @ [view.pose.x, view.pose.y, view.pose.z] - [self.sideways, self.offset, self.z]
        eye, to_sphere = (eye / radii).astype(np.float32), axes / radii[:, None]

        def meet(part: View) -> tuple[Array, Array, Array, Array]:
            rays = (to_sphere @ part.rays.reshape(3, -1)).reshape(part.rays.shape)
            squared = rays[0] * rays[0] + rays[1] * rays[1] + rays[2] * rays[2]
            closest = -(eye[0] * rays[0] + eye[1] * rays[1] + eye[2] * rays[2]) / squared
            inside = closest * closest * squared - (float(eye @ eye) - 1)
            depth = closest - np.sqrt(np.maximum(inside, 0) / squared)
            return (inside > 0) & (depth > 0.05) & (depth < part.depth), depth, inside, rays

        part = view.window(lambda probe: meet(probe)[0])
        if part is None:
            return
        hit, depth, inside, rays = meet(part)
        x, y, z = (eye[axis] + rays[axis] * depth for axis in range(3))
        gradient = np.sqrt((x / radii[0]) ** 2 + (y / radii[1]) ** 2 + (z / radii[2]) ** 2)
        facing = np.minimum(np.abs(x * rays[0] + y * rays[1] + z * rays[2]) / (gradient + 1e-5), 1)
        surface = part.surface.copy()
        if self.skin is not None:
            surface = sample_tiled(
                self.skin, x * (radii[0] * 0.7), y * (radii[1] * 0.6) + z * (radii[2] * 0.3)
            )
            # The skin's dark patches eat into the outline, so that it is not a clean ellipse.
            bite = 1.25 - surface[..., 1].astype(np.float32) / cv2.mean(self.skin)[1]
            hit &= np.minimum(inside, (part.depth - depth) * 1.5) > self.raggedness * bite
        part.cover(hit, depth, _MATT * facing, surface, mark)


@dataclass(frozen=True)
class Plate:
    """A picture across the pipe's bore: the end face of a displaced pipe, or a hanging sealing ring."""

    z: float
    picture: Array
    """Red, green, blue and opacity, spanning the bore."""

    def draw(self, view: View, mark: int) -> None:
        ahead = self.z - view.pose.z
        part = view.window(lambda probe: probe.wall[2] > self.z) if ahead > 0.02 else None
        if part is None:
            return
        depth = ahead / np.maximum(part.rays[2], 1e-3)
        columns = (part.rays[0] * depth + (view.pose.x + 1)) * (PLATE_SIZE / 2)
        rows = (part.rays[1] * depth + (view.pose.y + 1)) * (PLATE_SIZE / 2)
        surface = cv2.remap(self.picture, columns, rows, cv2.INTER_LINEAR)
        hit = (surface[..., 3] > 127) & (depth < part.depth)
        surface[..., 3] = 25
        part.cover(hit, depth, 0.55, surface, mark)


@dataclass(frozen=True)
class Water:
    level: float
    """The surface's distance below the pipe's axis."""
    skin: Array

    def draw(self, view: View, mark: int) -> None:
        part = view.window(lambda probe: probe.wall[1] > self.level)
        if part is None:
            return
        depth = (self.level - view.pose.y) / nonzero(part.rays[1])
        across, along = part.rays[0] * depth + view.pose.x, part.rays[2] * depth + view.pose.z
        surface = cv2.addWeighted(
            sample_tiled(self.skin, across * 0.6, along * 0.12), 0.7, part.surface, 0.2, 0
        )
        part.cover((depth > 0) & (depth < part.depth), depth, part.rays[1], surface, mark)
