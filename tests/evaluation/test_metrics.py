import numpy as np
import pytest

from pipesight_models.evaluation.detector import score_detector
from pipesight_models.evaluation.intervals import Segment, interval_precision
from pipesight_models.evaluation.points import LoggedResult, best_confidence, score_points
from pipesight_services.detector.boxes import Boxes
from pipesight_services.errors import InputError


def test_interval_precision_counts_a_repeat_and_a_clean_pipe_as_false():
    truth = {"a": [Segment("crack", 0, 10), Segment("crack", 20, 30)], "clean": []}
    found = {
        "a": [Segment("tap", 0, 10, 0.9), Segment("tap", 1, 10, 0.8), Segment("crack", 20, 26, 0.6)],
        "clean": [Segment("crack", 20, 30, 0.7)],
    }
    assert interval_precision(truth, found, [0.5, 0.7], by_label=False) == {0.5: 0.75, 0.7: 0.5}
    assert interval_precision(truth, found, [0.5], by_label=True) == {0.5: 0.25}
    with pytest.raises(InputError, match="none of the predicted videos"):
        interval_precision(truth, {"a.mp4": found["a"]}, [0.5], by_label=False)


def test_detector_scores():
    box = np.array([[0.1, 0.1, 0.5, 0.5]])
    truths = [
        Boxes.certain(box, np.array([0])),
        Boxes.certain(box, np.array([1])),
        Boxes.empty(),
        Boxes.empty(),
    ]
    found = [Boxes(box, np.array([confidence]), np.array([0])) for confidence in (0.5, 0.1, 0.9, 0.2)]
    scores = score_detector(found, truths, ["a", "b", "absent"], 0.25)
    assert (scores.ap50_by_label, scores.map50, scores.sound_flagged) == ({"a": 0.5, "b": 0.0}, 0.25, 0.5)


def test_the_threshold_accepts_an_extra_finding_to_save_a_defect():
    spans = np.array([[0, 10], [20, 30], [40, 50], [60, 70]])
    results = [LoggedResult(spans, np.array([0.9, 0.6, 0.42, 0.2]), np.array([5, 45]), 100)]
    assert best_confidence(results) == 0.4
    scores = score_points(results, 0.4)
    assert (scores.point_recall, scores.flagged_share, scores.extras_per_hour) == (1, 0.3, 36)
