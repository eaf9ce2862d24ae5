"""What makes a rough survey's picture worse: a weathered pipe, a dirty and ill-set camera, poor recording."""

import cv2
import numpy as np

from pipesight_models.simulation.chance import Chance, to_bytes
from pipesight_models.simulation.view import View, sample_tiled
from pipesight_services.arrays import Array, Image

_ROWS_PER_RADIUS, _COLUMNS, _PERIOD = 24, 96, 150
_NEUTRAL = 100
_VEIL_GRID = (24, 32)


class Weathering:
    """No two lengths of real pipe, or two sound joints, look alike. The bare wall repeats itself."""

    def __init__(self, chance: Chance, joint_spacing: float) -> None:
        sections, rows = round(_PERIOD / joint_spacing), round(joint_spacing * _ROWS_PER_RADIUS)
        self._period, shape = sections * joint_spacing, (sections * rows, _COLUMNS)
        draw = chance.generator.normal
        tints = draw(0, chance.scale(0.02, 0.12), (sections, 1, 1)) + draw(0, 0.02, (sections, 1, 3))
        soiled = np.clip(chance.noise((shape[0], 2), 500)[:, :1] + chance.between(-0.5, 0.8), 0, 1.5)
        soil = chance.fractal(shape, chance.scale(3, 14), chance.scale(1, 5)) * soiled
        gain = 1 + np.repeat(tints, rows, axis=0) + (soil * chance.scale(0.03, 0.16))[..., None]
        lip = chance.between(-0.3, 0.7)
        for section in range(sections):
            ring = lip * chance.scale(0.3, 1.6) * (1 + 0.4 * chance.wiggle(_COLUMNS, 25))
            gain[section * rows : section * rows + 2] += ring[:, None]
        self._gain = to_bytes(gain[..., [0, 1, 2, 1]].astype(np.float32), _NEUTRAL)

    def draw(self, view: View, mark: int) -> None:
        gain = sample_tiled(self._gain, view.turn, view.wall[2] * (1 / self._period))
        cv2.multiply(view.surface, gain, view.surface, 1 / _NEUTRAL)


class WornCamera:
    def __init__(self, seed: int, width: int, height: int) -> None:
        chance = Chance(seed, "wear")
        self.quality = chance.whole(22, 35)
        """x264's rate factor."""
        text = chance.weighted({"shown": 60, "absent": 20, "masked": 20})
        self.shows_text = text == "shown"
        self._size, self._colour = (width, height), _colour(chance)
        self._curve = to_bytes((np.arange(256) / 255) ** chance.scale(0.7, 1.45), 255)
        self._sharpening = chance.pick((0.0, 0.0, 0.6, 1.5))
        self._hunting = chance.wiggle(600, 12) * chance.pick((0.0, 0.0, 0.01, 0.04))
        self._veils = [_veil(chance) for _ in range(chance.pick((0, 0, 1, 2, 4)))]
        border = round(width * chance.pick((0, 0, 0.015, 0.04)))
        self._black: list[tuple[slice, slice]] = [np.s_[:, :border], np.s_[:, width - border :]]
        if text == "masked":
            top, left = chance.pick((0.03, 0.72)), chance.between(0, 0.2)
            bottom, right = top + chance.between(0.08, 0.26), left + chance.between(0.25, 0.8)
            self._black.append(
                np.s_[int(top * height) : int(bottom * height), int(left * width) : int(right * width)]
            )

    def spoil(self, picture: Image, time: float) -> Image:
        for start, end, cover in self._veils:
            if (strength := min(time - start, end - time, 2) / 2) > 0:
                share = cv2.resize(cover * strength, self._size)
                haze = cv2.addWeighted(cv2.blur(picture, (self._size[0] // 12,) * 2), 0.8, picture, 0, 35)
                picture = cv2.blendLinear(haze, picture, share, 1 - share)
        if self._sharpening:
            soft = cv2.blur(picture, (3, 3))
            picture = cv2.addWeighted(picture, 1 + self._sharpening, soft, -self._sharpening, 0)
        exposure = 1 + self._hunting[int(time * 3) % len(self._hunting)]
        picture = cv2.LUT(cv2.transform(picture, self._colour * exposure), self._curve)
        for area in self._black:
            picture[area] = 0
        return picture


def _colour(chance: Chance) -> Array:
    """Grey, or a cast that may burn out a channel."""
    kind = chance.weighted({"as it is": 45, "grey": 18, "cast": 37})
    if kind == "grey":
        return np.tile(chance.generator.dirichlet((6, 10, 2)), (3, 1))
    return np.diag(np.exp(chance.generator.uniform(-0.5, 0.45, 3) * (kind == "cast")))


def _veil(chance: Chance) -> tuple[float, float, Array]:
    """Passing mist, or drops that stay on the lens: its start, its end, and how much it hides."""
    start = chance.between(-20, 150)
    if chance.happens(0.5):
        mist = np.clip(chance.between(0.2, 0.5) + 0.12 * chance.noise(_VEIL_GRID, 12), 0, 1)
        return start, start + chance.scale(4, 40), mist
    return start, start + chance.scale(15, 300), np.clip(2 * (chance.noise(_VEIL_GRID, 5) - 1.2), 0, 0.9)
