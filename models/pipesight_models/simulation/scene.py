"""One pipe with everything in it, as the camera's rays find it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from pipesight_models.simulation import decals
from pipesight_models.simulation.camera import Lens, Pose
from pipesight_models.simulation.chance import Chance
from pipesight_models.simulation.defects import Defect
from pipesight_models.simulation.materials import DIRT_COLOURS, skin
from pipesight_models.simulation.side_pipes import manhole
from pipesight_models.simulation.solids import Water
from pipesight_models.simulation.view import Shape, View
from pipesight_models.simulation.wall import Wall
from pipesight_models.simulation.wear import Weathering

WATER_MARK = 255
_DRAWN_AHEAD = 14.0
_DRAWN_BEHIND = 5.0
_STAIN_SPACING = 9.0

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the picture."""


@dataclass(frozen=True)
class Layout:
    """Where things are along the pipe, in radii. Joints lie at the multiples of `joint_spacing`."""

    joint_spacing: float
    defects: Sequence[Defect]
    manholes: Sequence[float] = ()
    weathered: bool = False


def draw_joint_spacing(chance: Chance) -> float:
    return chance.scale(4.5, 14)


class Scene:
    def __init__(self, seed: int, layout: Layout, textures: Path | None, material: str | None = None) -> None:
        chance = Chance(seed, "scene")
        self.layout = layout
        self.lens = Lens.draw(chance)
        self._seed = seed
        self._stained_share = chance.pick((0.0, 0.3, 0.7))
        self._manholes = [manhole(chance, z, layout.weathered) for z in layout.manholes]
        colour = chance.tint(chance.pick(DIRT_COLOURS[:5])) * chance.between(0.6, 1.1)
        water = Water(1 - chance.scale(0.02, 0.24), skin(chance, colour, chance.scale(0.04, 0.25), 1))
        self._water = water if chance.happens(0.55) else None
        self._wall = Wall(chance, layout.joint_spacing, textures, material)
        self._weathering = Weathering(chance, layout.joint_spacing) if layout.weathered else None
        # Shapes are made as they come into view and dropped behind, so a long pipe needs no more memory.
        self._defect_shapes: dict[int, list[Shape]] = {}
        self._stains: dict[int, list[Shape]] = {}

    def look(self, pose: Pose, width: int, height: int) -> View:
        view = View.of_cylinder(pose, self.lens.rays(width, height, pose.zoom))
        self._wall.draw(view)
        if self._weathering is not None:
            self._weathering.draw(view, 0)
        self._furnish(pose.z - _DRAWN_BEHIND, pose.z + _DRAWN_AHEAD)
        for stains in self._stains.values():
            for stain in stains:
                stain.draw(view, 0)
        for shaft in self._manholes:
            if abs(shaft.z - pose.z) < _DRAWN_AHEAD + shaft.radius:
                shaft.draw(view, 0)
        # Far to near, because marks on the wall do not test depth.
        for index in reversed(self._defect_shapes):
            for shape in self._defect_shapes[index]:
                shape.draw(view, _mark(index))
        if self._water is not None:
            self._water.draw(view, WATER_MARK)
        return view

    def _furnish(self, near: float, far: float) -> None:
        self._defect_shapes = {
            index: self._defect_shapes.get(index)
            or defect.shapes(Chance(self._seed, f"defect {index}"), self._wall.colour)
            for index, defect in enumerate(self.layout.defects)
            if defect.far > near and defect.near < far
        }
        self._stains = {
            index: self._stains[index] if index in self._stains else self._stain(index)
            for index in range(math.floor(near / _STAIN_SPACING), math.ceil(far / _STAIN_SPACING))
        }

    def _stain(self, index: int) -> list[Shape]:
        chance = Chance(self._seed, f"stain {index}")
        if not chance.happens(self._stained_share):
            return []
        z, clock = (index + chance.between(0.2, 0.8)) * _STAIN_SPACING, chance.between(-2.5, 2.5)
        return [decals.stain(chance, z, clock, chance.scale(0.4, 1.6), chance.scale(0.4, 2.5))]


def defect_box(view: View, index: int) -> Box | None:
    """The tight box round what shows of the layout's defect at `index`."""
    left, top, width, height = cv2.boundingRect((view.owner == _mark(index)).view(np.uint8))
    rows, columns = view.owner.shape
    if min(width / columns, height / rows) < 0.02:
        return None
    return left / columns, top / rows, (left + width) / columns, (top + height) / rows


def _mark(index: int) -> int:
    return index % (WATER_MARK - 1) + 1
