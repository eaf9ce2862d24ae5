"""Operators log a defect after they have looked at it, and some logs run on another clock. In seconds."""

from collections.abc import Sequence

import numpy as np

from pipesight_services.arrays import Array
from pipesight_services.localizer.spans import contains

LATEST = 15.0
"""How long after a defect has left the view its row may still be stamped."""

_OFFSETS = np.arange(-120, 121)
_LEAST_POINTS, _LEAST_SHARE, _LEAST_GAIN = 10, 0.6, 0.25
_USUAL_PLACE = 0.75  # Of an interval's length: where a punctual log has its point.


def likely_offset(spans: Sequence[Array], points: Sequence[Array]) -> int:
    """What to add to every time so that far more of them fall in their videos' spans; 0 if nothing does."""
    count = sum(map(len, points))
    if count < _LEAST_POINTS:
        return 0
    shares = np.zeros(len(_OFFSETS))
    for found, times in zip(spans, points, strict=True):
        for time in times:
            shares += contains(found, time + _OFFSETS).any(axis=0) / count
    if shares.max() < max(_LEAST_SHARE, shares[_OFFSETS == 0][0] + _LEAST_GAIN):
        return 0
    # Of offsets that are about as good, the last leaves the points late in their spans, where they belong.
    return int(_OFFSETS[shares >= 0.95 * shares.max()][-1])


def drawn_back(spans: Array, points: Array) -> Array:
    """A point that just follows a span with no point of its own moves into it."""
    spans = spans[np.argsort(spans[:, 0])]
    inside = contains(spans, points)
    claimed, moved = np.asarray(inside.any(axis=1)), points.astype(float)
    for index in np.argsort(points):
        before = np.searchsorted(spans[:, 1], points[index], side="right") - 1
        if before < 0 or inside[:, index].any() or claimed[before]:
            continue
        start, end = spans[before]
        if points[index] - end <= LATEST:
            moved[index], claimed[before] = start + _USUAL_PLACE * (end - start), True
    return moved
