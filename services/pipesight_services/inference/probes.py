"""The self-test's inputs. They are made with integers alone, so they are the same on every platform."""

import hashlib
import math

import numpy as np

from pipesight_services.arrays import Array
from pipesight_services.inference.manifest import Probe

_BLOTCHES = 4


def probe_input(probe: Probe, seed: int) -> Array:
    """A batch of one: a picture of a pipe, or noise for a network that takes no pictures."""
    if len(probe.shape) != 3 or probe.shape[2] != 3:
        values = (_noise(seed, *probe.shape) - 128) / 64
    else:
        picture = _pipe(seed, *probe.shape[:2])
        values = picture if probe.dtype == "uint8" else (picture - 128) / 2
    return np.asarray(values[None], probe.dtype)


def _noise(seed: int, *shape: int) -> Array:
    stream = hashlib.shake_128(f"{seed} {shape}".encode()).digest(math.prod(shape))
    return np.frombuffer(stream, np.uint8).astype(np.int32).reshape(shape)


def _pipe(seed: int, height: int, width: int) -> Array:
    """A wall that darkens towards the far end, with joints and rough patches for a detector to find."""
    # Positions run from 0 to 255 at any size.
    down = (np.arange(height, dtype=np.int32) * 256 // height)[:, None]
    across = np.arange(width, dtype=np.int32) * 256 // width
    far_end, *blotches = _noise(seed, 1 + _BLOTCHES, 4).tolist()
    reach = (across - 96 - far_end[0] // 4) ** 2 + (down - 96 - far_end[1] // 4) ** 2
    grey = 20 + 190 * reach // (reach + 2500)
    grey -= 45 * (abs(reach - 2000 - 20 * far_end[2]) < 300)
    coarse = _noise(seed, 64, 64)[down // 4, across // 4] - 128
    for left, top, size, shade in blotches:
        inside = (across - left) ** 2 + (down - top) ** 2 + 4 * coarse < (12 + size // 6) ** 2
        grey = np.where(inside, shade + coarse // 3, grey)
    grey += coarse // 16 + _noise(seed, height, width) // 32
    picture: Array = np.clip(grey[..., None] + np.array([4, 0, -6], np.int32), 0, 255)
    return picture
