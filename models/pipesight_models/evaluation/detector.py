"""How well boxes match labelled stills."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipesight_models.evaluation.precision import average_precision, match_greedily
from pipesight_services.detector.boxes import Boxes, box_iou

SCORING_CONFIDENCE = 0.001
_OVERLAPS = np.linspace(0.5, 0.95, 10)


@dataclass(frozen=True)
class DetectorScores:
    map50: float
    map50_95: float
    ap50_by_label: dict[str, float]
    sound_flagged: float | None
    """The share of stills without a label that get a box at the default confidence."""


def score_detector(
    predictions: Sequence[Boxes], truths: Sequence[Boxes], labels: Sequence[str], confidence: float
) -> DetectorScores:
    """Means run over the classes that the truth holds."""
    by_label = {}
    for index, label in enumerate(labels):
        wanted = [truth[truth.classes == index] for truth in truths]
        if count := sum(map(len, wanted)):
            found = [boxes[boxes.classes == index] for boxes in predictions]
            found = [boxes[np.argsort(-boxes.confidences, kind="stable")] for boxes in found]
            overlaps = [box_iou(a.corners, b.corners) for a, b in zip(found, wanted, strict=True)]
            scores = np.concatenate([boxes.confidences for boxes in found])
            by_label[label] = [
                average_precision(scores, np.concatenate([match_greedily(o, least) for o in overlaps]), count)
                for least in _OVERLAPS
            ]
    table = np.array(list(by_label.values()) or [[0.0]])
    sound = [
        bool((boxes.confidences >= confidence).any())
        for boxes, truth in zip(predictions, truths, strict=True)
        if not len(truth)
    ]
    return DetectorScores(
        map50=float(table[:, 0].mean()),
        map50_95=float(table.mean()),
        ap50_by_label={label: row[0] for label, row in by_label.items()},
        sound_flagged=float(np.mean(sound)) if sound else None,
    )
