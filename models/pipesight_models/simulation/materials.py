"""The look of pipe materials, stains and rubble."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from pipesight_models.simulation.chance import Chance, to_bytes
from pipesight_models.simulation.real_textures import unwrap_wall
from pipesight_models.simulation.settings import MATERIALS
from pipesight_services.arrays import Array

COLUMNS = 768
TEXELS_PER_RADIUS = COLUMNS / (2 * np.pi)
DIRT_COLOURS = ((95, 75, 50), (70, 68, 62), (150, 140, 120), (135, 85, 45), (90, 88, 55), (185, 180, 170))


@dataclass(frozen=True)
class Material:
    colours: tuple[tuple[int, int, int], ...]
    roughness: tuple[float, float]
    gloss: tuple[float, float]
    rib_pitch: float = 0.0
    bricks: bool = False


_CLAY = Material(((185, 110, 75), (150, 95, 70), (190, 140, 100), (180, 95, 85)), (0.008, 0.07), (0.3, 1))
_CONCRETE = Material(((160, 158, 150), (165, 150, 130), (135, 138, 135)), (0.025, 0.14), (0.05, 0.6))
_PVC = Material(((190, 190, 185), (110, 175, 150), (195, 115, 65), (125, 150, 185)), (0.004, 0.025), (0.4, 1))
_CORRUGATED = Material(((110, 112, 118), (165, 115, 75), (160, 160, 160)), (0.01, 0.06), (0.3, 1), 0.22)
_BRICK = Material(((160, 100, 75), (140, 115, 95)), (0.05, 0.14), (0.05, 0.5), bricks=True)
_IRON = Material(((130, 90, 60), (105, 100, 95)), (0.05, 0.18), (0.1, 0.7))
_MATERIALS = {_CLAY: 32, _CONCRETE: 28, _PVC: 20, _CORRUGATED: 9, _BRICK: 5, _IRON: 6}
_BY_NAME = dict(zip(MATERIALS, _MATERIALS, strict=True))


def wall_texture(chance: Chance, rows: int, stills: Path | None, name: str | None) -> tuple[Array, Array]:
    """A stretch of jointless wall that tiles, as (colour, texture). Its left edge is the invert."""
    material, shape = chance.weighted({_BY_NAME[name]: 1} if name else _MATERIALS), (rows, COLUMNS)
    colour, roughness = chance.tint(chance.pick(material.colours)), chance.scale(*material.roughness)
    grain = chance.noise(shape, chance.between(1.8, 4.5), chance.between(1, 2))
    # Mottling and stains are soft, so they are made small and enlarged.
    soft_shape = (rows // 3, COLUMNS // 3)
    mottle = chance.fractal(soft_shape, chance.scale(8, 50), chance.scale(0.4, 4))
    soft = (1 + mottle * (roughness * 0.8 + 0.01))[..., None] * colour
    relief = 1 + roughness * 0.8 * grain
    if stills is None:
        relief *= _pattern(material, chance, shape)
        detail = cv2.merge([relief] * 3)
    else:
        real_colour, detail = unwrap_wall(stills, chance, shape)
        detail = cv2.multiply(detail, cv2.merge([0.5 + 0.5 * relief] * 3))
        soft, colour = soft * (real_colour / colour), real_colour
    paint = cv2.multiply(cv2.resize(_stain(soft, chance), shape[::-1]), detail, dtype=cv2.CV_8U)
    _speckle(paint, colour, chance)
    wet = cv2.resize(np.clip(0.7 + 0.3 * mottle, 0, 1.3), shape[::-1])
    sparkle = 1 + grain * min(0.9, roughness * chance.between(3, 14))
    return colour, cv2.merge(
        [*cv2.split(paint), to_bytes(wet * sparkle, 150 * chance.between(*material.gloss))]
    )


def skin(chance: Chance, colour: Sequence[float] | Array, roughness: float, gloss: float = 0.3) -> Array:
    """A small tiling texture for rubble, silt, water and side pipes."""
    shape = (192, 192)
    grain = chance.noise(shape, 2.5)
    relief = 1 + roughness * (chance.fractal(shape, chance.scale(10, 50)) + 0.5 * grain)
    warmth = 1 + 0.25 * roughness * chance.noise(shape, 25)
    red, green, blue = (float(value) * relief for value in colour)
    return to_bytes(cv2.merge([red * warmth, green, blue / warmth, 150 * gloss * (1 + 0.6 * grain)]))


def _pattern(material: Material, chance: Chance, shape: tuple[int, int]) -> Array:
    row = np.arange(shape[0], dtype=np.float32)[:, None]
    if material.rib_pitch:
        ribs = round(shape[0] / (material.rib_pitch * chance.between(0.6, 1.6) * TEXELS_PER_RADIUS))
        return np.asarray(1 + chance.between(0.12, 0.4) * np.sin(row * (2 * np.pi * ribs / shape[0])))
    if material.bricks:
        course, across = np.divmod(np.arange(shape[1]), chance.pick((24, 32)))
        brick, along = np.divmod(row.astype(int) + course % 2 * 40, 80)
        shades = chance.generator.normal(1, 0.11, (64, 64)).astype(np.float32)
        return np.where(
            (across < 3) | (along < 5), np.float32(chance.pick((0.6, 1.3))), shades[brick, course]
        )
    # Extrusion and spinning leave faint rings.
    return np.asarray(1 + chance.scale(0.002, 0.03) * chance.wiggle(shape[0], 14)[:, None])


def _stain(paint: Array, chance: Chance) -> Array:
    """Harmless marks: patches, the flow's track along the invert, and old water lines."""
    shape = paint.shape[:2]
    from_invert = np.pi - np.abs(np.linspace(-np.pi, np.pi, shape[1], dtype=np.float32))
    from_invert = from_invert + chance.scale(0.005, 0.05) * chance.fractal(shape, 12, 4)
    track, tide = chance.between(0.12, 0.6), chance.between(0.6, 1.7)
    blotches = chance.fractal(shape, chance.scale(10, 60), chance.scale(0.3, 3))
    layers = (
        (0.6, np.clip((blotches - chance.between(0.3, 1.4)) * chance.scale(0.7, 3), 0, 1), 0.65),
        (0.5, np.clip((tide - from_invert) * 6, 0, 1), 0.45),
        (0.4, np.clip(1 - np.abs(from_invert - tide) * 6, 0, 1) * np.clip(0.6 + blotches, 0, 1), 0.7),
        (0.75, np.clip((track - from_invert) * 20, 0, 1), 0.8),
    )
    for probability, cover, strongest in layers:
        if chance.happens(probability):
            alpha = cover[..., None] * chance.between(0.15, strongest)
            paint = paint + alpha * (chance.tint(chance.pick(DIRT_COLOURS)) - paint)
    if chance.happens(0.5):
        edges = np.clip(1.4 - np.abs(from_invert - track) * chance.between(12, 35), 0, 1)
        paint = paint * (1 - chance.between(0.15, 0.55) * edges[..., None])
    return np.asarray(paint, np.float32)


def _speckle(paint: Array, colour: Array, chance: Chance) -> None:
    for _ in range(round(chance.scale(5, 600))):
        centre = (chance.whole(0, paint.shape[1]), chance.whole(0, paint.shape[0]))
        axes = (chance.whole(0, 2), chance.whole(1, 3))
        cv2.ellipse(
            paint, centre, axes, 0, 0, 360, (colour * chance.between(0.45, 1.3)).tolist(), -1, cv2.LINE_AA
        )
