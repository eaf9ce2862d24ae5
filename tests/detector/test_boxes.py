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
def test_decoding_keeps_exactly_the_unsuppressed_boxes_best_first(seed):
    random = np.random.default_rng(seed)
    near = random.uniform(-0.2, 0.9, (60, 2))
    corners = np.hstack([near, near + random.uniform(0.1, 0.6, (60, 2))]).astype(np.float32)
    scores = random.random((60, 3), np.float32)
    boxes = decode_boxes(corners, scores, 0.6, 0.4)

    assert (np.diff(boxes.confidences) <= 0).all()
    assert boxes.confidences.min() >= 0.6
    assert 0 <= boxes.corners.min() < boxes.corners.max() <= 1
    clipped = corners.clip(0, 1)
    for candidate, kind in zip(*np.nonzero((scores >= 0.6) & (box_areas(clipped) > 0)[:, None]), strict=True):
        own = boxes[boxes.classes == kind]
        better = own[own.confidences > scores[candidate, kind]]
        suppressed = (box_iou(clipped[[candidate]], better.corners) > 0.4).any()
        assert (scores[candidate, kind] in own.confidences) != suppressed


def test_no_candidate_gives_no_boxes():
    assert len(decode_boxes(np.ones((5, 4)), np.zeros((5, 2)), 0.25, 0.6)) == 0
