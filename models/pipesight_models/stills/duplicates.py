"""Validation stills that are all but training stills. They make a detector look better than it is."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from pipesight_models.stills.appearance import fill_text_masks
from pipesight_models.stills.batches import read_picture
from pipesight_models.stills.dataset import Still, Stills
from pipesight_services.arrays import Floats

_SIDE = 32
_LEAST_LIKENESS = 0.85  # Different stretches of one smooth, sound pipe reach 0.78.
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class NearDuplicate:
    val: Path
    train: Path
    likeness: float


def near_duplicates(stills: Stills) -> list[NearDuplicate]:
    """For each such validation still, the training still most like it, mirrored or not."""
    if not stills.val:
        return []
    train, val = _details(stills.train).reshape(len(stills.train), -1), _details(stills.val)
    found = []
    for first in range(0, len(val), _ROWS_AT_ONCE):
        views = val[first : first + _ROWS_AT_ONCE]
        likeness = np.maximum(*(view.reshape(len(view), -1) @ train.T for view in (views, views[..., ::-1])))
        found += [
            NearDuplicate(still.path, stills.train[int(row.argmax())].path, float(row.max()))
            for still, row in zip(stills.val[first:], likeness, strict=False)
            if row.max() >= _LEAST_LIKENESS
        ]
    return found


def _details(stills: Sequence[Still]) -> Floats:
    with ThreadPoolExecutor() as pool:
        return np.stack(list(pool.map(_detail, stills)))


def _detail(still: Still) -> Floats:
    """Every pipe is a dark disc in a bright ring with text at its edges, so those are taken out."""
    grey = cv2.cvtColor(fill_text_masks(read_picture(still)), cv2.COLOR_RGB2GRAY)
    down, across = (side // 5 for side in grey.shape)
    middle = grey[down : len(grey) - down, across : grey.shape[1] - across]
    small = cv2.resize(middle, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = np.tanh((small - cv2.GaussianBlur(small, (0, 0), 1.5)) / 4)
    unit: Floats = detail / max(float(np.linalg.norm(detail)), 1e-6)
    return unit
