"""The sound wall: a material that repeats along the pipe, with joints at regular spacing."""

from pathlib import Path

import cv2
import numpy as np

from pipesight_models.simulation.chance import Chance, to_bytes
from pipesight_models.simulation.materials import COLUMNS, TEXELS_PER_RADIUS, wall_texture
from pipesight_models.simulation.view import View
from pipesight_services.arrays import Array

_SHRINKS = (1, 3, 8, 20)
"""A far wall is squeezed along the pipe, so it is sampled from squeezed copies, or it would shimmer."""
_SHRINK_DEPTHS = (1.9, 3.3, 5.5)
_DEPTH_STEPS = 24


class Wall:
    def __init__(
        self, chance: Chance, joint_spacing: float, stills: Path | None, material: str | None
    ) -> None:
        sections = max(1, round(12 / joint_spacing))
        self._period = sections * joint_spacing
        self._start = joint_spacing / 2
        rows = round(self._period * TEXELS_PER_RADIUS)
        self.colour, texture = wall_texture(chance, rows, stills, material)
        copies = [_squeeze(texture, shrink) for shrink in _SHRINKS]
        style = chance.weighted({(-0.6, 0.1): 3, (-0.35, 0.55): 4, (0.0, 0.6): 2, (-0.2, 0.1): 1})
        width = chance.scale(0.012, 0.045)
        for section in range(sections):
            _paint_joint(copies, (section + 0.5) / sections, width / self._period, style, chance)
        self._atlas = np.concatenate(copies)
        heights = np.array([len(copy) for copy in copies])
        level = np.searchsorted(_SHRINK_DEPTHS, np.arange(256) / _DEPTH_STEPS)
        self._rows = (heights - 1)[level].astype(np.float32)
        self._first_row = (np.cumsum(heights) - heights)[level].astype(np.float32)

    def draw(self, view: View) -> None:
        step = cv2.convertScaleAbs(view.depth, alpha=_DEPTH_STEPS)
        along = (view.wall[2] + self._start) * (1 / self._period)
        rows = (along - np.floor(along)) * cv2.LUT(step, self._rows) + cv2.LUT(step, self._first_row)
        cv2.remap(
            self._atlas, view.turn * (COLUMNS - 1), rows, cv2.INTER_LINEAR, view.surface, cv2.BORDER_REPLICATE
        )


def _squeeze(texture: Array, shrink: int) -> Array:
    return cv2.resize(cv2.blur(texture, (1, shrink)), (COLUMNS, len(texture) // shrink))


def _paint_joint(
    copies: list[Array], place: float, width: float, style: tuple[float, float], chance: Chance
) -> None:
    """A dark seam and a lit lip, both uneven. `place` and `width` are fractions of the texture's height."""
    waver = chance.wiggle(COLUMNS, 120) * width * chance.between(0.05, 0.4)
    seam, lip = (
        strength * np.clip(1 + chance.between(0.1, 0.5) * chance.wiggle(COLUMNS, 130), 0, 1.5)
        for strength in style
    )
    grime = chance.between(-0.22, 0.08) * (1 + 0.5 * chance.wiggle(COLUMNS, 60))
    for copy in copies:
        height = len(copy) - 1
        # The lip faces the lamp, so it stays visible from afar: never paint it thinner than a row.
        spread = max(width * height, 0.6)
        top, bottom = max(0, int(place * height - 12 * spread)), int(place * height + 12 * spread)
        band = copy[top:bottom, :, :3]
        offset = (
            np.arange(top, top + len(band), dtype=np.float32)[:, None] - (place + waver) * height
        ) / spread
        gain = 1 + seam * np.exp(-(offset**2)) + lip * np.exp(-((offset - 1.7) ** 2))
        band[:] = to_bytes(band * (gain + grime * np.exp(-((offset / 5) ** 2)))[..., None])
