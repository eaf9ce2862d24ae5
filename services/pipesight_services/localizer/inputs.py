"""The localizer's view of one window: features relative to the same video's ordinary pipe.

What a sound pipe looks like differs from camera to camera; how far a picture is from it carries over.
"""

import math

import numpy as np

from pipesight_services.arrays import Array, Floats
from pipesight_services.features.motion import CLEAR_CHANGE, MOTION_NAMES, SAME_PICTURE
from pipesight_services.features.rows import FeatureRows

_REFERENCE_ROWS = 96
_LEAST_TRAVEL = 6
_NOVELTY_FLOOR = 0.03


def window_inputs(rows: FeatureRows) -> dict[str, Floats]:
    reference = _travelling_rows(rows)
    static, dynamic = (_from_median(_unit(features), reference) for features in (rows.static, rows.dynamic))
    distance = np.linalg.norm(static, axis=1, keepdims=True)
    novelty = np.log((distance + _NOVELTY_FLOOR) / (np.median(distance[reference]) + _NOVELTY_FLOOR))
    inputs = {
        "static": static * math.sqrt(static.shape[1]),
        "dynamic": dynamic * math.sqrt(dynamic.shape[1]),
        "novelty": np.hstack([4 * distance - 2, 2 * novelty]),
        "classes": 2 * np.hstack([rows.classes, _from_median(rows.classes, reference)]),
        "motion": np.hstack([rows.motion, _from_median(rows.motion, reference)]),
    }
    return {name: values.astype(np.float32, copy=False) for name, values in inputs.items()}


def _travelling_rows(rows: FeatureRows) -> Array:
    """Stops are left out: a long one at a defect would otherwise become what is ordinary."""
    change = rows.motion[:, MOTION_NAMES.index("change")]
    moving = np.flatnonzero(change >= math.log(CLEAR_CHANGE / SAME_PICTURE))
    if len(moving) < _LEAST_TRAVEL:
        moving = np.arange(len(rows))
    spread: Array = np.linspace(0, len(moving) - 1, min(len(moving), _REFERENCE_ROWS)).astype(int)
    return moving[spread]


def _unit(features: Floats) -> Floats:
    features = features.astype(np.float32, copy=False)
    unit: Floats = features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-6)
    return unit


def _from_median(features: Floats, reference: Array) -> Floats:
    # Sorting is several times faster than np.median on so few rows.
    relative: Floats = features - np.sort(features[reference], axis=0)[len(reference) // 2]
    return relative
