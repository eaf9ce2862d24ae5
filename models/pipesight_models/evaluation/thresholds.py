"""A localizer's calibration and operating points, from logged videos that it did not learn from."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from pipesight_models.evaluation.calibration import fit_chances, logit
from pipesight_models.evaluation.points import (
    RECALL_WEIGHT,
    LoggedResult,
    best_confidence,
    point_precision,
    score_points,
)
from pipesight_services.inference.calibration import calibrated
from pipesight_services.inference.choices import Sensitivity
from pipesight_services.inference.manifest import LocalizerPart, OperatingPoint
from pipesight_services.localizer.spans import contains

_LOW_WEIGHT, _HIGH_WEIGHT = 0.5, 5.0  # Of recall, in the F-score.
_LEAST_POINTS, _LEAST_GAIN = 30, 0.02  # A threshold that works is not given up on less evidence.
_EVEN_CHANCE = 0.5  # For new weights. F2 is nearly flat, so its peak alone may triple the false findings.


def calibrate(part: LocalizerPart, results: Sequence[LoggedResult], measured_on: str) -> LocalizerPart:
    """Its confidence becomes the chance that an interval holds a logged defect. `results` are `part`'s."""
    scores = np.concatenate([one.confidences for one in results])
    hits = np.concatenate([contains(one.spans, one.points).any(axis=1) for one in results])
    slope, bias = map(float, fit_chances(logit(scores), hits))
    results = [replace(one, confidences=calibrated(one.confidences, slope, bias)) for one in results]

    normal = best_confidence(results)
    earlier = float(calibrated(np.array(part.confidence), slope, bias)) if part.confidence else _EVEN_CHANCE
    gain = score_points(results, normal).f_score(RECALL_WEIGHT) - score_points(results, earlier).f_score(
        RECALL_WEIGHT
    )
    if gain < _LEAST_GAIN or (part.confidence and sum(len(one.points) for one in results) < _LEAST_POINTS):
        normal = earlier
    thresholds = {
        Sensitivity.LOW: max(best_confidence(results, _LOW_WEIGHT), normal),
        Sensitivity.NORMAL: normal,
        # Few held-out defects are faint, so the score alone would often leave high equal to normal.
        Sensitivity.HIGH: min(best_confidence(results, _HIGH_WEIGHT), normal / 2),
    }
    accuracy = asdict(score_points(results, normal)) | {"point_ap": point_precision(results)}
    return part.model_copy(
        update={
            "calibration": (slope * part.calibration[0], slope * part.calibration[1] + bias),
            "confidence": normal,
            "operating_points": {name: _measured(results, least) for name, least in thresholds.items()},
            "accuracy": {name: round(value, 4) for name, value in accuracy.items()},
            "measured_on": f"{measured_on}, on which the thresholds were chosen",
        }
    )


def _measured(results: Sequence[LoggedResult], confidence: float) -> OperatingPoint:
    scores = score_points(results, confidence)
    return OperatingPoint(
        confidence=confidence, precision=round(scores.precision, 4), recall=round(scores.point_recall, 4)
    )
