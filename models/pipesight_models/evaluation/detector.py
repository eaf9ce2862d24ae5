"""How well boxes match labelled stills."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipesight_models.evaluation.calibration import calibration_error, f_score
from pipesight_models.evaluation.precision import average_precision, match_greedily
from pipesight_services.arrays import Array
from pipesight_services.detector.boxes import Boxes, box_iou

SCORING_CONFIDENCE = 0.001
NOTHING = "(nothing)"
_OVERLAPS = np.linspace(0.5, 0.95, 10)


@dataclass(frozen=True)
class DetectorScores:
    map50: float
    map50_95: float
    ap50_by_label: dict[str, float]
    # The rest is of the boxes of at least the default confidence.
    precision: float
    recall: float
    f1: float
    calibration_error: float
    sound_flagged: float | None
    """The share of stills without a label that get a box."""
    confusion: dict[str, dict[str, int]]
    """By true label, then by the label of the box on it. `NOTHING` stands for a miss or a false box."""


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
    shown = [boxes[boxes.confidences >= confidence] for boxes in predictions]
    hits = np.concatenate([right_boxes(*pair) for pair in zip(shown, truths, strict=True)])
    precision, recall = hits.sum() / max(len(hits), 1), hits.sum() / max(sum(map(len, truths)), 1)
    sound = [len(boxes) > 0 for boxes, truth in zip(shown, truths, strict=True) if not len(truth)]
    return DetectorScores(
        map50=float(table[:, 0].mean()),
        map50_95=float(table.mean()),
        ap50_by_label={label: row[0] for label, row in by_label.items()},
        precision=float(precision),
        recall=float(recall),
        f1=float(f_score(precision, recall)),
        calibration_error=calibration_error(np.concatenate([boxes.confidences for boxes in shown]), hits),
        sound_flagged=float(np.mean(sound)) if sound else None,
        confusion=_confusion(shown, truths, labels),
    )


def right_boxes(found: Boxes, truth: Boxes) -> Array:
    """Which of `found` claim a true box of their class at IoU 0.5."""
    order = np.argsort(-found.confidences, kind="stable")
    overlaps = box_iou(found.corners, truth.corners) * (found.classes[:, None] == truth.classes)
    return match_greedily(overlaps[order], _OVERLAPS[0])[np.argsort(order)]


def _confusion(
    shown: Sequence[Boxes], truths: Sequence[Boxes], labels: Sequence[str]
) -> dict[str, dict[str, int]]:
    names = [*labels, NOTHING]
    counts = np.zeros((len(names), len(names)), dtype=int)
    for found, truth in zip(shown, truths, strict=True):
        free = np.ones(len(truth), dtype=bool)
        for index in np.argsort(-found.confidences, kind="stable"):
            overlaps = box_iou(found.corners[index][None], truth.corners)[0] * free
            row = -1
            if overlaps.max(initial=0) >= _OVERLAPS[0]:
                row, free[overlaps.argmax()] = truth.classes[overlaps.argmax()], False
            counts[row, found.classes[index]] += 1
        np.add.at(counts[:, -1], truth.classes[free], 1)
    return {
        name: dict(zip(names, row, strict=True)) for name, row in zip(names, counts.tolist(), strict=True)
    }
