"""Cylinders that open into the pipe: laterals, and manholes, which are very wide ones at the crown."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipesight_models.simulation.camera import outward
from pipesight_models.simulation.chance import Chance, to_bytes
from pipesight_models.simulation.materials import DIRT_COLOURS, skin
from pipesight_models.simulation.view import FARTHEST, View, nonzero
from pipesight_services.arrays import Array

MANHOLE_RADIUS = 2.6


@dataclass(frozen=True)
class SidePipe:
    z: float
    clock: float
    radius: float
    length: float
    lining: Array
    """The inside, unrolled: rows run away from the main pipe's axis for `length`."""
    rim: Array
    thickness: float = 0.0
    mouth: float | None = None
    """How near the main pipe's axis a protruding pipe ends."""

    def draw(self, view: View, mark: int) -> None:
        out_x, out_y = outward(self.clock)
        pose, outer = view.pose, self.radius + self.thickness
        eye_side, eye_along = pose.y * out_x - pose.x * out_y, pose.z - self.z
        eye_out = pose.x * out_x + pose.y * out_y

        def near(probe: View) -> Array:
            side, out = (
                probe.rays[1] * out_x - probe.rays[0] * out_y,
                probe.rays[0] * out_x + probe.rays[1] * out_y,
            )
            closest = -(eye_side * side + eye_along * probe.rays[2]) / np.maximum(1 - out * out, 1e-5)
            depth = np.clip(closest, 0, probe.depth) if self.mouth else probe.depth
            miss = (eye_side + side * depth) ** 2 + (eye_along + probe.rays[2] * depth) ** 2
            return np.asarray((miss < outer * outer) & (eye_out + out * probe.depth > 0))

        part = view.window(near)
        if part is None:
            return
        side, out = part.rays[1] * out_x - part.rays[0] * out_y, part.rays[0] * out_x + part.rays[1] * out_y
        along = part.rays[2]
        across = np.maximum(1 - out * out, 1e-5)
        half, eye_squared = eye_side * side + eye_along * along, eye_side**2 + eye_along**2

        def root(radius: float) -> Array:
            return np.asarray(np.sqrt(np.maximum(half * half - across * (eye_squared - radius**2), 0)))

        # A ray enters through the main wall or, where the pipe protrudes, through the plane of its mouth.
        entry = part.depth.copy() if self.mouth is None else (self.mouth - eye_out) / nonzero(out)
        off_axis = eye_squared + entry * (2 * half + entry * across)
        enters = (entry > 0) & (entry <= part.depth) & (eye_out + out * entry > 0)
        rim = cv2.remap(
            self.rim,
            (eye_side + side * entry) * (90 / outer) + 96,
            (eye_along + along * entry) * (90 / outer) + 96,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if self.mouth is not None:
            outside = root(outer)
            depth = (-half - outside) / across
            hit = (outside > 0) & (depth > 0) & (depth < part.depth) & (eye_out + out * depth > self.mouth)
            part.cover(hit, depth, outside * (0.8 / outer), rim, mark)
        part.cover(enters & (off_axis < outer * outer), entry, part.facing * 0.8, rim, mark)

        inside = root(self.radius)
        depth = np.minimum((inside - half) / across, FARTHEST)
        turn = cv2.phase(eye_side + side * depth, eye_along + along * depth)
        rows, columns = self.lining.shape[:2]
        lining = cv2.remap(
            self.lining,
            turn * ((columns - 1) / (2 * np.pi)),
            (eye_out + out * depth) * (rows / self.length),
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        part.cover(enters & (off_axis < self.radius**2), depth, inside / self.radius, lining, mark)


def lining(chance: Chance, colour: Array, roughness: float) -> Array:
    """The inside of a side pipe, with its own joints and the track of its flow."""
    texture = np.tile(skin(chance, colour, roughness, chance.between(0.2, 1)), (3, 2, 1)).astype(np.float32)
    for row in (chance.whole(100, 150), *range(chance.whole(150, 240), len(texture), chance.whole(70, 200))):
        width = chance.whole(2, 9)
        texture[row : row + width] *= chance.between(0.25, 0.8)
        texture[row + width : row + 2 * width] *= chance.between(1, 1.6)
    track = chance.whole(0, texture.shape[1])
    texture[:, track : track + chance.whole(15, 70)] *= chance.between(0.5, 1)
    return to_bytes(cv2.blur(texture, (3, 2)))


def manhole(chance: Chance, z: float, weathered: bool = False) -> SidePipe:
    shaft = lining(chance, chance.tint((185, 170, 150)), chance.between(0.04, 0.14))
    if weathered:
        shaft = lining(chance, chance.tint(chance.pick(DIRT_COLOURS)) * 1.3, chance.between(0.05, 0.3))
    ladder = chance.whole(20, 320)
    for row in range(110, len(shaft), 60):
        cv2.rectangle(shaft, (ladder, row), (ladder + 36, row + 14), (35, 30, 28, 60), 3)
    # Daylight or darkness closes the top of the shaft.
    shaft[-30:] = chance.pick((20, 255))
    return SidePipe(z, 0.0, MANHOLE_RADIUS, 14.0, shaft, shaft[:192, :192].copy())
