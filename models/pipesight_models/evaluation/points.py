"""Judging intervals by an operator's log, which has one time per defect and no intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipesight_models.evaluation.calibration import f_score
from pipesight_models.evaluation.precision import average_precision, match_greedily
from pipesight_services.arrays import Array, Floats
from pipesight_services.localizer.spans import contains

RECALL_WEIGHT = 2.0  # F2: a missed defect costs more than a look at sound pipe.


@dataclass(frozen=True, eq=False)
class LoggedResult:
    """One video's disjoint intervals and logged points, in seconds."""

    spans: Array
    confidences: Floats
    points: Array
    duration: float


@dataclass(frozen=True)
class PointScores:
    point_recall: float
    precision: float
    flagged_share: float
    extras_per_hour: float

    def f_score(self, beta: float) -> float:
        return f_score(self.precision, self.point_recall, beta)


def score_points(results: Sequence[LoggedResult], confidence: float) -> PointScores:
    found = useful = shown = 0
    flagged = 0.0
    for result in results:
        spans = result.spans[result.confidences >= confidence]
        inside = contains(spans, result.points)
        found += int(inside.any(axis=0).sum())
        useful += int(inside.any(axis=1).sum())
        shown += len(spans)
        flagged += float(np.diff(spans, axis=1).sum())
    duration = sum(result.duration for result in results)
    return PointScores(
        point_recall=found / max(sum(len(result.points) for result in results), 1),
        precision=useful / max(shown, 1),
        flagged_share=flagged / duration,
        extras_per_hour=(shown - useful) * 3600 / duration,
    )


def point_precision(results: Sequence[LoggedResult]) -> float:
    """Average precision, where an interval is right if it holds a point. Each can claim only one."""
    hits = [match_greedily(contains(one.spans, one.points).astype(np.float32), 1) for one in results]
    confidences = np.concatenate([one.confidences for one in results])
    return average_precision(
        confidences, np.concatenate(hits), max(sum(len(one.points) for one in results), 1)
    )


def best_confidence(results: Sequence[LoggedResult], beta: float = RECALL_WEIGHT) -> float:
    """The threshold with the highest F-score; of equals, the highest."""
    thresholds = (step / 20 for step in range(19, 0, -1))
    return max(thresholds, key=lambda least: score_points(results, least).f_score(beta))
