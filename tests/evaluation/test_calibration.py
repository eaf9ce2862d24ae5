import numpy as np
import pytest

from pipesight_models.evaluation.calibration import calibration_error, fit_chances
from pipesight_models.evaluation.detector import NOTHING, score_detector
from pipesight_models.evaluation.operating_points import box_operating_points
from pipesight_services.detector.boxes import Boxes
from pipesight_services.inference.choices import Sensitivity

LEFT, RIGHT = [0, 0, 0.4, 0.4], [0.6, 0.6, 1, 1]


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def boxes(*rows):
    corners, confidences, classes = zip(*rows, strict=True)
    return Boxes(np.array(corners, float), np.array(confidences, float), np.array(classes))


@pytest.mark.parametrize("seed", range(3))
def test_overconfident_scores_are_brought_to_their_chances(seed):
    random = np.random.default_rng(seed)
    logits = random.normal(0, 4, (20000, 2))
    hits = random.random(len(logits)) < sigmoid(logits @ [0.4, 0.1] - 1)
    weights = fit_chances(logits, hits)
    np.testing.assert_allclose(weights, [0.4, 0.1, -1], atol=0.05)
    assert calibration_error(sigmoid(logits[:, 0]), hits) > 0.1
    assert calibration_error(sigmoid(logits @ weights[:2] + weights[2]), hits) < 0.02


def test_no_data_or_a_useless_model_leaves_the_scores_alone():
    assert fit_chances(np.zeros((0, 1)), np.zeros(0, bool)).tolist() == [1, 0]
    logits = np.linspace(-3, 3, 200)[:, None]
    assert fit_chances(logits, logits[:, 0] < 0).tolist() == [1, 0]


def test_the_confusion_matrix_counts_each_box_and_each_truth_once():
    truths = [boxes((LEFT, 1, 0), (RIGHT, 1, 1)), boxes((LEFT, 1, 0)), Boxes.empty()]
    found = [
        boxes((LEFT, 0.9, 0), (LEFT, 0.5, 0), (RIGHT, 0.8, 0)),
        boxes((LEFT, 0.1, 0)),
        boxes((RIGHT, 0.6, 1)),
    ]
    scores = score_detector(found, truths, ["a", "b"], 0.25)
    assert scores.confusion == {
        "a": {"a": 1, "b": 0, NOTHING: 1},
        "b": {"a": 1, "b": 0, NOTHING: 0},
        NOTHING: {"a": 1, "b": 1, NOTHING: 0},
    }
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx((1 / 4, 1 / 3, 2 / 7))


@pytest.mark.parametrize("seed", range(5))
def test_a_higher_sensitivity_finds_more_and_normal_spares_sound_pipe(seed):
    random = np.random.default_rng(seed)
    truths = [boxes((LEFT, 1, 0))] * 200 + [Boxes.empty()] * 100
    found = [boxes((LEFT, random.beta(3, 2), 0), (RIGHT, random.beta(2, 4), 0)) for _ in range(200)]
    found += [boxes((RIGHT, random.beta(2, 5), 0)) for _ in range(100)]
    points = box_operating_points(found, truths)
    low, normal, high = (points[one] for one in Sensitivity)
    assert low.confidence >= normal.confidence > high.confidence
    assert low.recall <= normal.recall < high.recall
    scores = score_detector(found, truths, ["a"], normal.confidence)
    assert scores.sound_flagged <= 0.03
    assert (scores.precision, scores.recall) == pytest.approx((normal.precision, normal.recall), abs=1e-3)
