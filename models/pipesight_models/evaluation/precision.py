"""Average precision, for boxes and intervals alike."""

import numpy as np

from pipesight_services.arrays import Array, Floats


def match_greedily(overlaps: Floats, threshold: float) -> Array:
    """Which predictions (rows, best first) claim a truth (column) that no better one has claimed."""
    hits = np.zeros(len(overlaps), dtype=bool)
    free = np.ones(overlaps.shape[1], dtype=bool)
    for row in np.flatnonzero((overlaps >= threshold).any(axis=1)):
        open_overlaps = np.where(free, overlaps[row], -1)
        if open_overlaps.max() >= threshold:
            hits[row], free[open_overlaps.argmax()] = True, False
    return hits


def average_precision(scores: Floats, hits: Array, truth_count: int) -> float:
    """The area under the precision envelope, over all recall points."""
    ranked = hits[np.argsort(-scores, kind="stable")]
    precision = np.cumsum(ranked) / np.arange(1, len(ranked) + 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return float(envelope[ranked].sum() / truth_count)
