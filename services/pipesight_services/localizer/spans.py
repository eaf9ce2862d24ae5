"""Half-open ranges of time, as (n, 2) arrays of start and end."""

import numpy as np

from pipesight_services.arrays import Array, Floats


def runs(mask: Array) -> Array:
    """The ranges in which `mask` is true."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def span_iou(first: Array, second: Array) -> Floats:
    """Intersection over union of every pair, as (len(first), len(second))."""
    shared = (np.minimum(first[:, 1:], second[:, 1]) - np.maximum(first[:, :1], second[:, 0])).clip(min=0)
    union = np.diff(first, axis=1) + np.diff(second, axis=1).T - shared
    iou: Floats = shared / np.maximum(union, 1e-12)
    return iou


def contains(spans: Array, points: Array) -> Array:
    """Whether each span holds each point, as (len(spans), len(points))."""
    inside: Array = (spans[:, :1] <= points) & (points < spans[:, 1:])
    return inside


def soft_nms(spans: Array, scores: Floats, sigma: float, floor: float) -> tuple[Array, Floats]:
    """Best first, each score decayed by its overlap with better spans. Those under `floor` are dropped."""
    overlaps, scores = span_iou(spans, spans), scores.astype(np.float64)
    kept, kept_scores = [], []
    while len(scores) and scores[best := int(scores.argmax())] >= floor:
        kept.append(best)
        kept_scores.append(scores[best])
        scores *= np.exp(-(overlaps[best] ** 2) / sigma)
        scores[best] = -np.inf
    return spans[kept], np.array(kept_scores)


def disjoint(spans: Array) -> Array:
    """Indices, in time order, of the spans that overlap no earlier-listed span that was kept."""
    overlaps = span_iou(spans, spans) > 0
    kept: list[int] = []
    for index in range(len(spans)):
        if not overlaps[index, kept].any():
            kept.append(index)
    return np.array(sorted(kept, key=lambda index: spans[index, 0]), dtype=np.int64)
