"""Draws sound joints onto stills. Archives hold few, so a detector takes any ring for an open joint."""

import cv2
import numpy as np

from pipesight_services.arrays import Image


def draw_sound_joint(image: Image, random: np.random.Generator) -> Image:
    """A thin, uneven ring round the pipe's dark bore: a lit edge, a shadow line, or both."""
    height, width = image.shape[:2]
    light = cv2.GaussianBlur(
        cv2.resize(image, (32, 32), interpolation=cv2.INTER_AREA).mean(axis=2), (0, 0), 2
    )
    bore = (np.array(cv2.minMaxLoc(light[8:24, 8:24])[2]) + 8.5) / 32
    radius = random.uniform(0.15, 0.55)
    centre = bore + radius * random.normal(0, 0.1, 2)
    across = ((np.arange(width) / width - centre[0]) * random.uniform(1.0, 1.35)).astype(np.float32)
    down = (np.arange(height) / height - centre[1]).astype(np.float32)

    def patches(cells: int) -> Image:
        return cv2.resize(random.random((cells, cells), np.float32), (width, height))

    thickness = radius * random.uniform(0.008, 0.028)
    offset = (np.sqrt(across**2 + down[:, None] ** 2) - radius) / thickness + patches(6) - 0.5
    edge, shadow = (np.maximum(1 - np.abs(offset - shift), 0) for shift in (0.0, random.choice([-1.5, 1.5])))
    lit, dark = random.uniform(0.2, 1.0, 2) * random.choice([[1, 0], [1, 1], [1, 1], [0, 1]])
    relief = (lit * 1.3 * edge - dark * 0.6 * shadow) * (0.3 + patches(5)) * (0.5 + patches(60))
    tint = random.uniform(0.6, 1.4, 3).astype(np.float32)
    drawn: Image = image + (image + np.float32(30)) * relief[..., None] * tint
    return drawn.clip(0, 255).astype(np.uint8)
