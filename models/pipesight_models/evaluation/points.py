"""Judging intervals by an operator's log, which has one time per defect and no intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipesight_services.arrays import Array, Floats
from pipesight_services.localizer.spans import contains

_RECALL_WEIGHT = 2.0  # F2: a missed defect costs more than a look at sound pipe.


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

    @property
    def f2(self) -> float:
        both = self.precision * self.point_recall
        return (
            (1 + _RECALL_WEIGHT**2)
            * both
            / max(_RECALL_WEIGHT**2 * self.precision + self.point_recall, 1e-12)
        )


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


def best_confidence(results: Sequence[LoggedResult]) -> float:
    """The threshold with the highest F2; of equals, the highest."""
    return max((step / 20 for step in range(18, 1, -1)), key=lambda least: score_points(results, least).f2)
