from dataclasses import replace

import numpy as np
import pytest

from pipesight_models.evaluation.intervals import Segment
from pipesight_models.evaluation.points import LoggedResult
from pipesight_models.evaluation.thresholds import calibrate
from pipesight_models.evaluation.trials import Trial, TruthSet, trial_table
from pipesight_services.inference.calibration import calibrated
from pipesight_services.inference.manifest import LocalizerPart

PART = LocalizerPart(features_id="", architecture={}, window=64, confidence=0.3)


def overconfident(count):
    random = np.random.default_rng(0)
    scores, starts = np.sort(random.random(count))[::-1], 10 * np.arange(count)
    points = starts[random.random(count) < calibrated(scores, 2, -1)] + 1
    return LoggedResult(np.column_stack([starts, starts + 5]), scores, points, 10 * count)


def test_calibration_recovers_the_true_chances_also_when_repeated():
    result = overconfident(2000)
    once = calibrate(PART, [result], "")
    twice = calibrate(
        once, [replace(result, confidences=calibrated(result.confidences, *once.calibration))], ""
    )
    assert once.calibration == pytest.approx((2, -1), abs=0.2)
    assert twice.calibration == pytest.approx(once.calibration, abs=0.05)
    low, normal, high = once.operating_points.values()
    assert low.confidence > normal.confidence == once.confidence > high.confidence
    assert low.precision > high.precision
    assert low.recall < high.recall


def test_a_few_defects_do_not_change_what_is_shown():
    part = calibrate(PART, [overconfident(20)], "")
    assert part.confidence == pytest.approx(calibrated(np.array(0.3), *part.calibration))


@pytest.mark.parametrize(("certain", "expected"), [(1000, 0.5), (100, 0.3)])
def test_new_weights_show_unlikely_intervals_only_for_a_clear_gain(certain, expected):
    scores = np.repeat([0.99, 1 / 3], [certain, 90])
    starts = 10 * np.arange(len(scores))
    points = np.concatenate([starts[:certain], starts[certain::3]]) + 1
    result = LoggedResult(np.column_stack([starts, starts + 5]), scores, points, 10 * len(scores))
    assert calibrate(PART.model_copy(update={"confidence": 0}), [result], "").confidence == expected


def test_false_findings_are_the_shown_ones_on_clean_pipe():
    truth = TruthSet({"damaged": [Segment("", 0, 10)], "clean": []}, {"damaged": 60, "clean": 1800})
    spans, scores = np.array([[0, 10], [2, 10], [20, 30]]), np.array([0.8, 0.6, 0.3])
    trial = truth.judge({"damaged": (spans, scores - 0.1), "clean": (spans, scores)}, 0.5)
    assert trial == Trial([0.5] * 7, 0.5, 2)
    _, rows = trial_table({"full": [trial, trial], "less": [Trial([0.4] * 7, 0, 1), Trial([0.2] * 7, 0, 3)]})
    assert rows[1][-3:] == ["30.0 ± 14.1", "-20.0 ± 14.1", "2.0 ± 1.4"]
