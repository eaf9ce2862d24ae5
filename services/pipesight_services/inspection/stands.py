"""An operator holds the camera still once for each entry in the log, so two long stands are two entries."""

from itertools import pairwise

import numpy as np

from pipesight_services.arrays import Array
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.localizer.spans import runs

_HELD, _STAND, _MOVE, _LEAVING = (seconds * STEPS_PER_SECOND for seconds in (2, 5, 4, 2))


def entries(pictures: Array) -> list[slice]:
    """An interval's steps, cut soon after each stand but the last. `pictures` says which each step shows."""
    _, shown, lengths = np.unique(pictures, return_inverse=True, return_counts=True)
    # A jolt, or a nudge of the camera, does not end a stand.
    held = np.ones(len(pictures), bool)
    for start, end in runs(lengths[shown] < _HELD):
        held[start:end] = start > 0 and end < len(pictures) and end - start < _MOVE
    ends = [int(end) for start, end in runs(held) if (lengths[shown[start:end]] >= _HELD).sum() >= _STAND]
    return [slice(*pair) for pair in pairwise([0, *(end + _LEAVING for end in ends[:-1]), len(pictures)])]
