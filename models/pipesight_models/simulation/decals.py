"""Marks that lie flat on the wall: cracks, holes, open joints and harmless stains."""

import math

import cv2
import numpy as np

from pipesight_models.simulation.chance import Chance, to_bytes
from pipesight_models.simulation.view import View
from pipesight_services.arrays import Array

_COLUMNS = 1152
_TEXELS = _COLUMNS / (2 * math.pi)
_NEUTRAL = 100
_SUBPIXEL_BITS = 3


class Decal:
    """A band of wall centred on `z` and `clock`. `gain` multiplies the wall; `extent` is what a box holds."""

    def __init__(self, z: float, clock: float, gain: Array, extent: Array) -> None:
        self._length = len(gain) / _TEXELS
        self._near = z - self._length / 2
        colours = cv2.split(gain) if gain.ndim == 3 else [gain] * 3
        picture = cv2.merge(
            [*(to_bytes(colour, _NEUTRAL) for colour in colours), extent.astype(np.uint8) * 255]
        )
        self._sharp = np.roll(picture, round(clock * _TEXELS), axis=1)
        self._soft = cv2.blur(self._sharp, (2, 7))

    def draw(self, view: View, mark: int) -> None:
        middle, reach = self._near + self._length / 2, self._length / 2 + 0.3
        part = view.window(lambda probe: np.abs(probe.wall[2] - middle) < reach)
        if part is None:
            return
        picture = self._soft if self._near - view.pose.z > 2.5 else self._sharp
        columns, rows = part.turn * (_COLUMNS - 1), (part.wall[2] - self._near) * _TEXELS
        gain = cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, borderValue=(_NEUTRAL,) * 3 + (0,))
        np.copyto(part.owner, np.uint8(mark), where=gain[..., 3] > 60)
        # What is darkened stops shining too.
        gain[..., 3] = gain[..., 1]
        cv2.multiply(part.surface, gain, part.surface, 1 / _NEUTRAL)


def _canvas(length: float) -> tuple[Array, Array]:
    """Distances along and round the pipe from a decal's centre, as a column and a row."""
    along = np.arange(round(length * _TEXELS), dtype=np.float32) / _TEXELS - length / 2
    return along[:, None], np.linspace(-math.pi, math.pi, _COLUMNS, dtype=np.float32)[None]


def _ragged(chance: Chance, shape: tuple[int, int], cell: float, stretch: float = 1.0) -> Array:
    return cv2.resize(chance.fractal((shape[0] // 3, shape[1] // 3), cell / 3, stretch), shape[::-1])


def _trace(
    ink: Array, chance: Chance, start: Array, heading: float, length: float, width: float, forks: float
) -> None:
    """Draw one wandering crack and its branches. Heading 0 runs along the pipe."""
    steps = max(6, round(length * 30))
    bends = chance.wiggle(steps, 40) * chance.between(0.1, 0.4)
    headings = heading + bends + chance.generator.normal(0, chance.scale(0.08, 0.5), steps)
    points = (
        start + np.cumsum(np.stack([np.sin(headings), np.cos(headings)], 1), 0) * length / steps * _TEXELS
    )
    taper = np.minimum(1, 0.3 + 3 * np.sin(np.linspace(0, math.pi, steps)))
    widths = width * taper * np.exp(0.4 * chance.wiggle(steps, 8))
    fixed = (points * 2**_SUBPIXEL_BITS).astype(int).tolist()
    for first, second, thickness in zip(fixed, fixed[1:], widths.tolist(), strict=False):
        shade = min(255, 255 * thickness)
        cv2.line(ink, first, second, (shade,), max(1, round(thickness)), cv2.LINE_AA, _SUBPIXEL_BITS)
    for _ in range(chance.generator.poisson(forks)):
        fork = chance.whole(0, steps - 1)
        swerve = chance.pick((-1, 1)) * chance.between(0.25, 1.2)
        branch = min(length, 2.5) * chance.between(0.2, 0.6)
        _trace(ink, chance, points[fork], heading + swerve, branch, width * 0.7, forks / 4)


def crack(chance: Chance, z: float, clock: float, length: float, circumferential: bool) -> Decal:
    ink = np.zeros((round((length + 0.3) * _TEXELS), _COLUMNS), np.uint8)
    heading = (math.pi / 2 if circumferential else 0) + chance.around(0.1 if circumferential else 0.25)
    run = chance.between(1.3, 4.5) if circumferential else length
    width, forks = chance.scale(0.9, 5), chance.pick((0, 0.7, 1.5, 3.5))
    for strand in range(chance.pick((1, 1, 1, 2, 2, 3))):
        centre = np.array(ink.shape[::-1]) / 2 + [chance.around(22 * bool(strand)) for _ in range(2)]
        start = centre - np.array([math.sin(heading), math.cos(heading)]) * run / 2 * _TEXELS
        _trace(ink, chance, start, heading, run, width, forks)
        width, forks = max(0.8, width * 0.7), forks / 2
    line = ink.astype(np.float32) / 255
    seepage = np.minimum(cv2.blur(cv2.blur(line, (21, 21)), (15, 15)) * 6, 1)
    lit_edge = np.roll(line, (2, 2), (0, 1)) * chance.between(0, 0.45)
    gain = (1 + lit_edge + seepage * chance.between(-0.3, 0.15)) * (1 - line * chance.between(0.5, 0.92))
    return Decal(z, clock, gain, cv2.dilate(ink, np.ones((11, 11), np.uint8)) > 60)


def hole(chance: Chance, z: float, clock: float, length: float) -> Decal:
    """A piece broken out: a pale fractured edge round soil or a void, with cracks running off it."""
    shape = (round((length + 0.8) * _TEXELS), _COLUMNS)
    corners = np.sort(chance.generator.uniform(0, 2 * math.pi, chance.whole(7, 12)))
    radii = chance.generator.uniform(0.6, 1, (len(corners), 1)) * [chance.between(0.3, 0.8), length / 2]
    outline = np.stack([np.sin(corners), np.cos(corners)], 1) * radii * _TEXELS + np.array(shape[::-1]) / 2
    piece, ink = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    cv2.fillPoly(piece, [outline.astype(np.int32)], (255,))
    for corner in range(0, len(corners), chance.whole(2, 5)):
        _trace(ink, chance, outline[corner], corners[corner], chance.between(0.2, 0.6), 2, 0.5)
    rough = _ragged(chance, shape, 25)
    inside = cv2.blur(piece, (25, 25)).astype(np.float32) / 255 * (1 + 0.22 * rough)
    edge = chance.between(0.8, 1.6) + 0.2 * rough
    soil = chance.scale(0.08, 0.6) * (1 + 0.45 * rough)
    gain = np.where(inside > 0.6, soil, np.where(inside > 0.15, edge, 1 - ink.astype(np.float32) / 330))
    return Decal(z, clock, cv2.blur(gain, (2, 2)), (inside > 0.15) | (ink > 0))


def spalling(chance: Chance, z: float, clock: float, length: float) -> Decal:
    """A patch where the surface has flaked off."""
    along, around = _canvas(length * 1.3)
    nearness = 1 - np.sqrt((along / length * 2) ** 2 + (around / chance.scale(0.35, 1.2)) ** 2)
    inside = nearness + 0.2 * _ragged(chance, nearness.shape, 40) > 0.1
    pitted = chance.between(0.65, 1.35) + chance.between(0.12, 0.3) * _ragged(chance, inside.shape, 10)
    return Decal(z, clock, np.where(inside, pitted, np.float32(1)), inside)


def open_joint(chance: Chance, z: float, clock: float, gap: float, lopsided: float) -> Decal:
    """A dark gap that ends at `z`, widest at `clock`."""
    along, around = _canvas(2 * gap + 0.3)
    width = gap * (1 - lopsided * (1 - np.cos(around)) / 2) * (1 + 0.05 * chance.wiggle(_COLUMNS, 90))
    inside = (along < 0.02) & (along > -width)
    soil = chance.scale(0.1, 0.5) * (1 + 0.4 * _ragged(chance, inside.shape, 20))
    return Decal(z, clock, cv2.blur(np.where(inside, soil, np.float32(1)), (3, 3)), inside)


def stain(chance: Chance, z: float, clock: float, length: float, breadth: float) -> Decal:
    along, around = _canvas(length * 1.5)
    nearness = 1 - np.sqrt((along / length * 2) ** 2 + (around / breadth * 2) ** 2)
    rough = _ragged(chance, nearness.shape, chance.scale(20, 70), chance.scale(0.4, 2))
    cover = np.clip((nearness + 0.22 * rough) * chance.scale(1.2, 5), 0, 1) * (1 + 0.15 * rough)
    tint = chance.pick(((0.65, 0.63, 0.6), (0.95, 0.75, 0.55), (1.2, 1.25, 1.3), (0.8, 0.8, 0.65)))
    return Decal(z, clock, cv2.merge([1 + cover * (factor - 1) for factor in tint]), np.zeros_like(cover))
