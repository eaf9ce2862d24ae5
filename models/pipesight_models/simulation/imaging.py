"""From a view to a picture: the lamp, exposure, colour response, blur and sensor noise."""

import math

import cv2
import numpy as np

from pipesight_models.simulation.camera import Pose
from pipesight_models.simulation.chance import Chance, to_bytes
from pipesight_models.simulation.scene import WATER_MARK, Scene
from pipesight_models.simulation.view import View
from pipesight_services.arrays import Array, Image

_MOST_RAYS = 160_000
"""Larger pictures are enlarged from this many rays. Sewer cameras resolve little more."""
_UNIT_GAIN = 90
_LUMA = np.array([0.3, 0.59, 0.11])
_NOISE_MARGIN = 64


class Imager:
    """One camera in one scene."""

    def __init__(self, seed: int, scene: Scene, width: int, height: int) -> None:
        chance = Chance(seed, "imaging")
        self._scene, self._size = scene, (width, height)
        shrink = min(1.0, math.sqrt(_MOST_RAYS / (width * height)))
        self._ray_grid = (round(width * shrink), round(height * shrink))
        self._reach = chance.scale(2.2, 6.5)
        self._fall_off = chance.between(0.75, 1.3)
        self._scatter = chance.between(0.3, 0.9)
        self._brightness = chance.between(95, 175)
        self._adaptation = chance.between(0.55, 0.95)
        self._glare, self._polish = chance.scale(0.35, 2.8), chance.scale(6, 45)
        self._softness, self._shutter = chance.scale(0.0012, 0.003), chance.scale(0.012, 0.05)
        self._response = _colour_response(chance)
        self._beam = _beam(chance, *self._ray_grid)
        strength = chance.scale(0.8, 4)
        grain = chance.noise((height + _NOISE_MARGIN, width + _NOISE_MARGIN), 1.3 / shrink)
        self._noise = cv2.merge([to_bytes(grain * strength + 16)] * 3)
        self._ripples = cv2.merge([to_bytes(chance.noise((256, 64), 3, 0.5) * 4 + 16)] * 3)
        self._noise_offsets = chance
        self._last: tuple[Pose, Image, Array] | None = None

    def view(self, pose: Pose) -> View:
        return self._scene.look(pose, *self._ray_grid)

    def photograph(self, pose: Pose, time: float = 0.0, turn_rate: tuple[float, float] = (0.0, 0.0)) -> Image:
        """`turn_rate` is the head's pan and tilt in radians a second, which smears the picture."""
        if self._last is None or self._last[0] != pose:
            view = self.view(pose)
            water = (view.owner == WATER_MARK) & (view.depth < 2 * self._reach)
            picture = self._blur(self._light(view), pose.zoom, turn_rate)
            self._last = pose, self._enlarge(picture), self._enlarge(water.view(np.uint8))
        return self._disturb(self._last[1], self._last[2], time)

    def _light(self, view: View) -> Image:
        lamp = cv2.pow(1 + np.square(view.depth * (1 / self._reach)), -2) * self._beam
        diffuse = cv2.pow(lamp, self._fall_off * 0.75) * (view.facing + self._scatter)
        metered = diffuse[::8, ::8] * view.surface[::8, ::8, :3].max(axis=2)
        # Exposure adapts only in part, so a near wall is brighter than the view down the pipe.
        exposure = self._brightness / 75 * (75 / (float(metered.mean()) + 4)) ** self._adaptation
        highlight = cv2.exp((view.facing - 1) * self._polish) * lamp
        gain = cv2.convertScaleAbs(diffuse, alpha=exposure * _UNIT_GAIN)
        shine = cv2.convertScaleAbs(highlight + 0.06 * lamp, alpha=self._glare * _UNIT_GAIN)
        lit = cv2.multiply(view.surface, cv2.merge([gain, gain, gain, shine]), scale=1 / _UNIT_GAIN)
        return cv2.transform(lit, self._response)

    def _blur(self, picture: Image, zoom: float, turn_rate: tuple[float, float]) -> Image:
        width = picture.shape[1]
        pixels = self._shutter * self._scene.lens.focal_length * zoom * width / 2
        across, down = (2 * round(min(abs(rate) * pixels, width / 12) / 2) + 1 for rate in turn_rate)
        if across * down > 1:
            picture = cv2.blur(picture, (across, down))
        # Focus lags while the head turns.
        sigma = self._softness * width * (1 + min(1.5, 2 * math.hypot(*turn_rate)))
        size = 2 * math.ceil(1.3 * sigma) + 1
        return cv2.GaussianBlur(picture, (size, size), sigma)

    def _enlarge(self, picture: Array) -> Array:
        return picture if self._ray_grid == self._size else cv2.resize(picture, self._size)

    def _disturb(self, picture: Image, water: Array, time: float) -> Image:
        """Add what changes even while the camera is still: noise, and ripples on the water."""
        width, height = self._size
        top, left = (self._noise_offsets.whole(0, _NOISE_MARGIN) for _ in range(2))
        noisy = cv2.addWeighted(picture, 1, self._noise[top : top + height, left : left + width], 1, -16)
        left, top, width, height = cv2.boundingRect(water)
        if width:
            area = np.s_[top : top + height, left : left + width]
            drift = int(time * 25) % 192
            ripples = cv2.resize(self._ripples[drift : drift + 64], (width, height))
            cv2.copyTo(cv2.addWeighted(noisy[area], 1, ripples, 1, -16), water[area], noisy[area])
        return noisy


def _colour_response(chance: Chance) -> Array:
    """Maps lit red, green, blue and highlight, and a constant for the black level, to the picture's RGB."""
    saturation = chance.weighted({0.0: 8, 0.5: 22, 1.0: 50, 1.4: 20})
    mix = saturation * np.eye(3) + (1 - saturation) * _LUMA
    cast = np.exp(chance.generator.normal(0, chance.pick((0.02, 0.04, 0.08, 0.2)) * bool(saturation), 3))
    cast /= cast.max() ** 0.5 * cast.mean() ** 0.5
    response = np.column_stack([mix * cast[:, None], np.sqrt(cast), np.full(3, chance.scale(2, 22))])
    return response.astype(np.float32)


def _beam(chance: Chance, width: int, height: int) -> Array:
    """The lamp's bright spot, which is seldom in the middle of the picture."""
    x = np.linspace(-1, 1, width, dtype=np.float32)[None] - chance.around(0.25)
    y = np.linspace(-0.75, 0.75, height, dtype=np.float32)[:, None] - chance.around(0.2)
    return np.asarray(1 / (1 + chance.scale(0.1, 1.2) * (x * x + y * y)))
