"""Defects pasted from one pipe into another, so that a network cannot know them by their scene."""

from collections.abc import Callable

import cv2
import numpy as np

from pipesight_models.stills.dataset import Still, Stills
from pipesight_services.arrays import Array, Image
from pipesight_services.detector.boxes import Boxes, box_areas

_SAME_AT_ANY_CLOCK = {"deformation", "misalignment", "rupture"}
_LARGEST_AREA = 0.25
_RIM, _RIM_OF_SIDE = 0.04, 0.15
_LEAST_PIXELS = 12
_MOST_HIDDEN, _LEAST_CARRIED = 0.12, 0.6
_MOST_GAIN, _NOISE_FLOOR = 2.2, 8
_TRIES = 8


class Donors:
    """The boxes of the training stills that are small enough to paste."""

    def __init__(self, stills: Stills) -> None:
        by_label: dict[str, list[tuple[Still, int]]] = {}
        for still in stills.train:
            for box in np.flatnonzero(box_areas(still.boxes.corners) < _LARGEST_AREA):
                by_label.setdefault(stills.labels[still.boxes.classes[box]], []).append((still, int(box)))
        self._kinds = list(by_label.items())
        weights = np.sqrt([len(boxes) for boxes in by_label.values()])  # Rare classes gain on common ones.
        self._chances = weights / weights.sum()

    def paste_into(
        self, image: Image, boxes: Boxes, read: Callable[[Still], Image], random: np.random.Generator
    ) -> tuple[Image, Boxes]:
        """With one more defect, if one fits. It keeps its place, and so its perspective."""
        for _ in range(_TRIES if self._kinds else 0):
            label, choices = self._kinds[random.choice(len(self._kinds), p=self._chances)]
            donor, box = choices[random.integers(len(choices))]
            signs = np.where([True, label in _SAME_AT_ANY_CLOCK], random.choice([-1, 1], 2), 1)
            corners = np.sort((donor.boxes.corners.reshape(-1, 2, 2) - 0.5) * signs + 0.5, axis=1)
            rim = _RIM + _RIM_OF_SIDE * (corners[box, 1] - corners[box, 0])
            patch = np.clip(corners[box] + [-rim, rim], 0, 1).ravel()
            if _share_within(boxes.corners, patch).max(initial=0) > _MOST_HIDDEN:
                continue
            pasted = _feathered(image, read(donor)[:: signs[1], :: signs[0]], patch, rim)
            if pasted is not None:
                carried = _share_within(corners.reshape(-1, 4), patch) > _LEAST_CARRIED
                return pasted, Boxes.certain(
                    np.vstack([boxes.corners, _clipped(corners.reshape(-1, 4)[carried], patch)]),
                    np.concatenate([boxes.classes, donor.boxes.classes[carried]]),
                )
        return image, boxes


def _clipped(corners: Array, patch: Array) -> Array:
    clipped: Array = np.clip(corners, np.tile(patch[:2], 2), np.tile(patch[2:], 2))
    return clipped


def _share_within(corners: Array, patch: Array) -> Array:
    return box_areas(_clipped(corners, patch)) / np.maximum(box_areas(corners), 1e-6)


def _feathered(image: Image, donor: Image, patch: Array, rim: Array) -> Image | None:
    """The patch takes the colour of the wall around it. None where the two are too unlike."""
    size = image.shape[1::-1]
    left, top, right, bottom = (patch * np.tile(size, 2)).astype(int)
    if min(right - left, bottom - top) < _LEAST_PIXELS:
        return None
    place = np.s_[top:bottom, left:right]
    over, under = cv2.resize(donor, size)[place], image[place]
    opacity = _fade(bottom - top, rim[1] * size[1])[:, None] * _fade(right - left, rim[0] * size[0])
    wall, donors_wall = (np.average(one, (0, 1), 1 - opacity) + _NOISE_FLOOR for one in (under, over))
    gain = wall / donors_wall
    if not 1 / _MOST_GAIN < gain.mean() < _MOST_GAIN:
        return None
    pasted = image.copy()
    pasted[place] = np.clip(under + opacity[..., None] * (over * gain - under), 0, 255)
    return pasted


def _fade(length: int, rim: float) -> Array:
    steps = np.arange(length)
    return np.minimum(np.minimum(steps, steps[::-1]) / rim, 1)
