"""The localizer's view of one window: features relative to the same video's ordinary pipe.

What a sound pipe looks like differs from camera to camera; how far a picture is from it carries over.
"""

import math

import numpy as np

from pipesight_services.arrays import Array, Floats
from pipesight_services.features.motion import CLEAR_CHANGE, MOTION_NAMES, SAME_PICTURE
from pipesight_services.features.rows import STEPS_PER_SECOND, FeatureRows

_REFERENCE_ROWS = 96
_LEAST_TRAVEL = 6
_NOVELTY_FLOOR = 0.03
_ELSEWHERE = 12 * STEPS_PER_SECOND
"""Steps of travel after which the camera no longer sees the same piece of pipe."""
_UNMATCHED = 0.2


def window_inputs(rows: FeatureRows) -> dict[str, Floats]:
    moving = rows.motion[:, MOTION_NAMES.index("change")] >= math.log(CLEAR_CHANGE / SAME_PICTURE)
    reference = _travelling_rows(moving)
    static, dynamic = (_from_median(_unit(features), reference) for features in (rows.static, rows.dynamic))
    distance = np.linalg.norm(static, axis=1)
    distances = np.column_stack([distance, _from_likest_elsewhere(static, distance, moving, reference)])
    novelty = np.log((distances + _NOVELTY_FLOOR) / (np.median(distances[reference], 0) + _NOVELTY_FLOOR))
    inputs = {
        "static": static * math.sqrt(static.shape[1]),
        "dynamic": dynamic * math.sqrt(dynamic.shape[1]),
        "novelty": np.hstack([4 * distances - 2, 2 * novelty]),
        "classes": 2 * np.hstack([rows.classes, _from_median(rows.classes, reference)]),
        "motion": np.hstack([rows.motion, _from_median(rows.motion, reference)]),
    }
    return {name: values.astype(np.float32, copy=False) for name, values in inputs.items()}


def _travelling_rows(moving: Array) -> Array:
    """Stops are left out: a long one at a defect would otherwise become what is ordinary."""
    rows = np.flatnonzero(moving) if moving.sum() >= _LEAST_TRAVEL else np.arange(len(moving))
    spread: Array = np.linspace(0, len(rows) - 1, min(len(rows), _REFERENCE_ROWS)).astype(int)
    return rows[spread]


def _from_likest_elsewhere(static: Floats, lengths: Floats, moving: Array, reference: Array) -> Floats:
    """A sound joint is far from the median too, but the camera passes others like it."""
    travel = np.cumsum(moving)
    elsewhere = abs(travel[:, None] - travel[reference]) > _ELSEWHERE
    squares = lengths[:, None] ** 2 + lengths[reference] ** 2 - 2 * static @ static[reference].T
    nearest = np.sqrt(squares.clip(min=0).min(axis=1, where=elsewhere, initial=np.inf))
    bounded: Floats = np.minimum(nearest, lengths + _UNMATCHED)
    return bounded


def _unit(features: Floats) -> Floats:
    features = features.astype(np.float32, copy=False)
    unit: Floats = features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-6)
    return unit


def _from_median(features: Floats, reference: Array) -> Floats:
    # Sorting is several times faster than np.median on so few rows.
    relative: Floats = features - np.sort(features[reference], axis=0)[len(reference) // 2]
    return relative
