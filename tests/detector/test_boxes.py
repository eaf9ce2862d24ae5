import numpy as np
import pytest

from pipesight_services.detector.boxes import Boxes, box_iou


def test_iou():
    others = np.array([[0, 0, 2, 2], [1, 0, 3, 2], [2, 2, 3, 3], [1, 1, 1, 1]]) / 4
    np.testing.assert_allclose(box_iou(others[:1], others), [[1, 1 / 3, 0, 0]])
    assert box_iou(Boxes.empty().corners, others).shape == (0, 4)


def test_mismatched_arrays_are_refused():
    with pytest.raises(ValueError, match="do not match"):
        Boxes(np.zeros((2, 4)), np.zeros(1), np.zeros(2))
