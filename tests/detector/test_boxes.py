import numpy as np
import pytest

from pipesight_services.detector.boxes import Boxes, box_areas, box_iou
from pipesight_services.detector.decode import decode_boxes


def test_iou():
    others = np.array([[0, 0, 2, 2], [1, 0, 3, 2], [2, 2, 3, 3], [1, 1, 1, 1]]) / 4
    np.testing.assert_allclose(box_iou(others[:1], others), [[1, 1 / 3, 0, 0]])
    assert box_iou(Boxes.empty().corners, others).shape == (0, 4)


def test_mismatched_arrays_are_refused():
    with pytest.raises(ValueError, match="do not match"):
        Boxes(np.zeros((2, 4)), np.zeros(1), np.zeros(2))


@pytest.mark.parametrize("seed", range(20))
def test_a_lower_confidence_only_adds_boxes_and_each_class_keeps_its_best(seed):
    random = np.random.default_rng(seed)
    near = random.uniform(-0.2, 0.9, (60, 2))
    corners = np.hstack([near, near + random.uniform(0.1, 0.6, (60, 2))]).astype(np.float32)
    scores = random.random((60, 3), np.float32)
    boxes, more = (decode_boxes(corners, scores, least, 0.4) for least in (0.6, 0.1))

    assert (np.diff(more.confidences) <= 0).all()
    assert boxes.confidences.min() >= 0.6 > more.confidences[len(boxes)]
    assert 0 <= more.corners.min() < more.corners.max() <= 1
    assert boxes.classes.tolist() == more.classes[: len(boxes)].tolist()
    np.testing.assert_allclose(boxes.corners, more.corners[: len(boxes)], atol=1e-5)
    best = scores[box_areas(corners.clip(0, 1)) > 0].max(axis=0)
    assert [boxes.confidences[boxes.classes == kind].max() for kind in range(3)] == best.tolist()


def test_near_candidates_vote_and_a_rival_box_loses_confidence():
    corners = np.array([[0, 0, 0.5, 1], [0, 0, 0.6, 1], [0, 0, 0.2, 1], [0.8, 0, 1, 1]], np.float32)
    boxes = decode_boxes(corners, np.array([[0.9], [0.6], [0.8], [0.5]], np.float32), 0.1, 0.6)

    assert boxes.corners[:, 2] == pytest.approx([0.54, 1, 0.2])
    assert boxes.confidences == pytest.approx([0.9, 0.5, 0.8 * np.exp(-(0.4**2) / 0.2)])


def test_no_candidate_gives_no_boxes():
    assert len(decode_boxes(np.ones((5, 4)), np.zeros((5, 2)), 0.25, 0.6)) == 0
