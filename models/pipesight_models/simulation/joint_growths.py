"""What hangs or grows at a joint, as the opacity of a plate across the bore."""

import math

import cv2
import numpy as np

from pipesight_models.simulation.camera import outward
from pipesight_models.simulation.chance import Chance, to_bytes
from pipesight_models.simulation.solids import PLATE_SIZE
from pipesight_services.arrays import Array


def sealing_ring(
    chance: Chance, clock: float, arc: tuple[float, float], drop: tuple[float, float], widths: tuple[int, int]
) -> Array:
    """A rubber ring that has left its joint over an arc and sags into the bore."""
    progress = np.linspace(-1, 1, 60)
    ends = clock + progress * chance.between(*arc)
    sag = np.cos(progress * math.pi / 2) ** chance.between(0.7, 2) * (1 + 0.08 * chance.wiggle(60, 25))
    points = np.stack([np.sin(ends), -np.cos(ends)], 1) - np.outer(sag, outward(clock)) * chance.scale(*drop)
    opacity = np.zeros((PLATE_SIZE, PLATE_SIZE), np.uint8)
    _stroke(opacity, points * 0.98, chance.whole(*widths))
    return opacity


def roots(chance: Chance, clock: float) -> Array:
    """Strands that enter along an arc and droop."""
    opacity = np.zeros((PLATE_SIZE, PLATE_SIZE), np.uint8)
    arc, length = chance.scale(0.15, 1.0), chance.scale(0.2, 1.0)
    for _ in range(round(chance.scale(10, 90))):
        entry = np.array(outward(clock + chance.around(arc)))
        moves = np.linspace(-entry, [0, 1], 12) + chance.generator.normal(0, 0.5, (12, 2))
        _stroke(opacity, entry + moves.cumsum(0) * length * chance.between(0.3, 1) / 12, chance.whole(1, 3))
    return opacity


def crust(chance: Chance, clock: float) -> Array:
    """A ragged rim of scale or grease, thickest at `clock`."""
    span = np.linspace(-1, 1, PLATE_SIZE, dtype=np.float32)
    out_x, out_y = outward(clock)
    towards = np.clip(span[None] * out_x + span[:, None] * out_y + chance.between(-0.6, 0.8), 0, 1)
    thickness = towards * chance.scale(0.1, 0.35) * (1 + 0.4 * chance.fractal(towards.shape, 30))
    return to_bytes(np.hypot(span[None], span[:, None]) - 1 + thickness, 12750)


def _stroke(opacity: Array, points: Array, width: int) -> None:
    curve = ((points + 1) * PLATE_SIZE / 2).astype(np.int32)
    cv2.polylines(opacity, [curve], False, (255,), width, cv2.LINE_AA)
