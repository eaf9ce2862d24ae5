"""Picture preparation shared by serving and training, so that the two cannot drift."""

import cv2
import numpy as np

from pipesight_services.arrays import Image

_TARGET_LEVEL = 115.0
_MAX_GAIN = 4.0  # Beyond this a channel holds only noise.


def resize(image: Image, size: tuple[int, int]) -> Image:
    """Stretch to (width, height). Without padding, a box is the same fraction of either picture."""
    if image.shape[1::-1] == size:
        return image
    # Bilinear is several times faster, and aliases only when it shrinks by more than this.
    shrinks_much = image.shape[1] > 1.5 * size[0] or image.shape[0] > 1.5 * size[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks_much else cv2.INTER_LINEAR)


def balance_colour(image: Image) -> Image:
    """Bring each channel's mean to one level, which removes the lamp's cast and the camera's exposure."""
    gains = _TARGET_LEVEL / np.maximum(cv2.mean(image)[:3], _TARGET_LEVEL / _MAX_GAIN)
    return cv2.transform(image, np.diag(gains))


def prepare(image: Image, size: tuple[int, int]) -> Image:
    """The picture as the static classifier and the detector take it."""
    return balance_colour(resize(image, size))
