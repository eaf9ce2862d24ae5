"""The detector's thresholds for each sensitivity, measured on validation stills."""

from collections.abc import Sequence

import numpy as np

from pipesight_models.evaluation.calibration import f_score
from pipesight_models.evaluation.detector import right_boxes
from pipesight_services.detector.boxes import Boxes
from pipesight_services.inference.choices import Sensitivity
from pipesight_services.inference.manifest import OperatingPoint

_THRESHOLDS = np.arange(5, 91) / 100
_MOST_SOUND_FLAGGED = 0.03
_ROUNDING = 0.03
"""A score may be this much higher in half precision."""
_WEIGHT_OF_RECALL = {Sensitivity.LOW: 0.5, Sensitivity.NORMAL: 1.0, Sensitivity.HIGH: 2.0}


def box_operating_points(
    found: Sequence[Boxes], truths: Sequence[Boxes]
) -> dict[Sensitivity, OperatingPoint]:
    """The best F0.5, F1 and F2. Only the last may flag many sound stills. Empty if no box is right."""
    pairs = list(zip(found, truths, strict=True))
    hits = np.concatenate([right_boxes(*pair) for pair in pairs])
    shown = np.concatenate([boxes.confidences for boxes in found]) >= _THRESHOLDS[:, None]
    right = (shown & hits).sum(axis=1)
    if not right.any():
        return {}
    precisions, recalls = right / np.maximum(shown.sum(axis=1), 1), right / sum(map(len, truths))
    sound = np.array([boxes.confidences.max(initial=0) for boxes, truth in pairs if not len(truth)])
    quiet = (sound + _ROUNDING >= _THRESHOLDS[:, None]).sum(axis=1) <= _MOST_SOUND_FLAGGED * len(sound)
    points = {}
    for sensitivity, weight in _WEIGHT_OF_RECALL.items():
        merits = np.array([f_score(*pair, weight) for pair in zip(precisions, recalls, strict=True)])
        best = int((merits + (sensitivity is not Sensitivity.HIGH) * (quiet & (right > 0))).argmax())
        points[sensitivity] = OperatingPoint(
            confidence=_THRESHOLDS[best], precision=round(precisions[best], 3), recall=round(recalls[best], 3)
        )
    return points
