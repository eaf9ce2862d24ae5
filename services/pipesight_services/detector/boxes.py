"""The boxes on one picture."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pipesight_services.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Boxes:
    corners: Floats
    """(n, 4): left, top, right and bottom, as fractions of the picture."""
    confidences: Floats
    classes: Array
    """Indices into the labels of the model or data set that the boxes came from."""

    def __post_init__(self) -> None:
        count = len(self.corners)
        shapes = (self.corners.shape, self.confidences.shape, self.classes.shape)
        if shapes != ((count, 4), (count,), (count,)):
            raise ValueError(f"corners, confidences and classes do not match: {shapes}")

    @classmethod
    def empty(cls) -> Boxes:
        return cls.certain(np.zeros((0, 4)), np.zeros(0))

    @classmethod
    def certain(cls, corners: Array, classes: Array) -> Boxes:
        """Boxes that are labels rather than predictions."""
        return cls(corners.astype(np.float32), np.ones(len(corners), np.float32), classes.astype(np.int64))

    def __len__(self) -> int:
        return len(self.corners)

    def __getitem__(self, selection: Array | slice) -> Boxes:
        return Boxes(self.corners[selection], self.confidences[selection], self.classes[selection])


def box_areas(corners: Floats) -> Floats:
    sides = np.maximum(corners[..., 2:] - corners[..., :2], 0)
    areas: Floats = sides[..., 0] * sides[..., 1]
    return areas


def box_iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of every pair, as (len(first), len(second))."""
    # NumPy is several times faster with the coordinates on the first axis than on the last.
    rows, columns = first.T[:, :, None], np.ascontiguousarray(second.T)[:, None]
    sides = np.maximum(np.minimum(rows[2:], columns[2:]) - np.maximum(rows[:2], columns[:2]), 0)
    shared = sides[0] * sides[1]
    iou: Floats = shared / np.maximum(box_areas(first)[:, None] + box_areas(second) - shared, 1e-12)
    return iou
