"""The same scene through another camera: colour cast, exposure, focus, noise and overlays."""

import string

import cv2
import numpy as np

from pipesight_services.arrays import Image
from pipesight_services.features.panels import paint_over

_MASK_BLUE = (0, 0, 255)


def fill_text_masks(image: Image) -> Image:
    """Paint over pure blue rectangles. Some publishers hide text with them, in some classes only."""
    mask = cv2.inRange(image, np.array([0, 0, 215]), np.array([40, 40, 255]))
    if cv2.countNonZero(mask) < 0.003 * mask.size:
        return image
    return paint_over(image, cv2.dilate(mask, np.ones((7, 7), np.uint8)))


def vary_appearance(image: Image, random: np.random.Generator) -> Image:
    image = _vary_colour(image, random)
    if random.random() < 0.2:
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.5, 1.5))
    if random.random() < 0.15:
        noise = random.integers(-8, 9, image.shape, dtype=np.int16)
        image = cv2.add(image, noise, dtype=cv2.CV_8U)
    if random.random() < 0.3:
        # Compression after a cast leaves blotches of colour, which balancing then makes strong.
        packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 90))])[1]
        image = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    if random.random() < 0.3:
        _draw_text_masks(image, random)
    if random.random() < 0.3:
        _draw_captions(image, random)
    return image


def _vary_colour(image: Image, random: np.random.Generator) -> Image:
    grey = np.full((3, 3), 1 / 3)
    saturation = 0.0 if random.random() < 0.15 else random.uniform(0.5, 1.5)
    hue = random.uniform(-np.pi, np.pi) if random.random() < 0.25 else random.normal(0, 0.15)
    about_grey_axis = cv2.Rodrigues(np.full(3, hue / np.sqrt(3)))[0]
    image = cv2.transform(image, grey + saturation * (about_grey_axis - grey))
    # A strong cast clips one channel and starves another, which colour balancing cannot undo.
    cast = 0.45 if random.random() < 0.3 else 0.05
    gains = np.exp(random.normal(0, cast, 3) + random.uniform(-0.3, 0.2))
    gammas = np.exp(random.normal(0, cast / 3, 3) + random.uniform(-0.35, 0.35))
    curves = 255 * gains * np.linspace(0, 1, 256)[:, None] ** gammas
    return cv2.LUT(image, curves.clip(0, 255).astype(np.uint8)[:, None])


def _spot_for_overlay(image: Image, random: np.random.Generator) -> tuple[int, int]:
    down = random.uniform(0, 0.22) + random.choice([0, 0.75])
    return int(random.uniform(0, 0.8) * image.shape[1]), int(down * image.shape[0])


def _draw_text_masks(image: Image, random: np.random.Generator) -> None:
    colour = _MASK_BLUE if random.random() < 0.7 else (int(random.choice([0, 128])),) * 3
    for _ in range(random.integers(2, 8)):
        left, top = _spot_for_overlay(image, random)
        width, height = random.uniform([0.08, 0.03], [0.4, 0.14]) * image.shape[1::-1]
        cv2.rectangle(image, (left, top, int(width), int(height)), colour, cv2.FILLED)


def _draw_captions(image: Image, random: np.random.Generator) -> None:
    letters = list(string.ascii_uppercase + string.digits * 2 + " .:  ")
    scale, on_black = random.uniform(0.25, 0.45) * image.shape[1] / 320, random.random() < 0.5
    for _ in range(random.integers(1, 5)):
        text = "".join(random.choice(letters, random.integers(4, 22)))
        left, base = _spot_for_overlay(image, random)
        if on_black:
            (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
            cv2.rectangle(image, (left, base - height - 1, width, height + 4), (0, 0, 0), cv2.FILLED)
        cv2.putText(image, text, (left, base), cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 1)
