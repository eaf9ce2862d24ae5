import numpy as np
import pytest

from pipesight_services.detector.boxes import box_iou
from pipesight_services.detector.decode import MAX_BOXES, decode_boxes

LEFT, RIGHT = [0, 0, 0.3, 1], [0.7, 0, 1, 1]


def decode(candidates, confidence=0.01, calibration=(1.0, 0.0)):
    corners, scores = (np.array(column, np.float32) for column in zip(*candidates, strict=True))
    return decode_boxes(corners, scores.reshape(len(scores), -1), confidence, calibration)


def scattered(random, count, classes, sides):
    near = random.uniform(-0.2, 0.9, (count, 2))
    corners = np.hstack([near, near + random.uniform(*sides, (count, 2))]).astype(np.float32)
    return corners, random.random((count, classes), np.float32)


@pytest.mark.parametrize("seed", range(20))
def test_a_lower_confidence_only_adds_boxes_and_none_repeats_another(seed):
    random = np.random.default_rng(seed)
    corners, scores = scattered(random, 90, 3, (0.3, 0.6))
    calibration = (random.uniform(0.5, 1.5), random.uniform(0, 1.5))
    more = decode_boxes(corners, scores, 0.02, calibration)
    least = float(more.confidences[random.integers(1, 20)])
    boxes = decode_boxes(corners, scores, least, calibration)

    assert (np.diff(more.confidences) <= 0).all()
    assert boxes.confidences.min() == least > more.confidences[len(boxes)]
    assert 0 <= more.corners.min() < more.corners.max() <= 1
    assert boxes.classes.tolist() == more.classes[: len(boxes)].tolist()
    np.testing.assert_array_equal(boxes.corners, more.corners[: len(boxes)])
    same_class = more.classes[:, None] == more.classes
    assert np.triu(box_iou(more.corners, more.corners) * same_class, 1).max() <= 0.6


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_candidates_does_not_matter(seed):
    random = np.random.default_rng(seed)
    corners, scores = scattered(random, 90, 2, (0.1, 0.6))
    order = random.permutation(90)
    one, other = decode_boxes(corners, scores, 0.05), decode_boxes(corners[order], scores[order], 0.05)

    np.testing.assert_array_equal(one.corners, other.corners)
    np.testing.assert_array_equal(one.confidences, other.confidences)


def test_agreeing_candidates_outvote_a_surer_one_that_stands_alone():
    boxes = decode([(LEFT, 0.9), *[(RIGHT, 0.4)] * 9])

    np.testing.assert_allclose(boxes.corners, [RIGHT, LEFT], atol=1e-6)
    assert boxes.confidences == pytest.approx([0.4, 0.9 / 5])


def test_near_candidates_are_averaged_by_their_scores():
    boxes = decode([([0, 0, 0.5, 1], 0.9), ([0, 0, 0.6, 1], 0.6)])

    np.testing.assert_allclose(boxes.corners, [[0, 0, 0.54, 1]], atol=1e-6)
    assert boxes.confidences == pytest.approx([1.5 / 5])


def test_a_rival_box_keeps_only_the_votes_that_the_better_one_left():
    # At an overlap of 0.55, half of each vote agrees.
    boxes = decode([*[([0, 0, 1, 1], 0.8)] * 5, *[([0, 0, 0.55, 1], 0.6)] * 5])

    assert boxes.confidences == pytest.approx([0.8, 0.3])


def test_classes_do_not_take_each_others_votes():
    boxes = decode([(LEFT, [0.3, 0.7])] * 5)

    assert boxes.classes.tolist() == [1, 0]
    assert boxes.confidences == pytest.approx([0.7, 0.3])


def test_the_least_confidence_applies_after_calibration():
    candidates = [(LEFT, 0.25)] * 5

    assert not len(decode(candidates, 0.4))
    assert decode(candidates, 0.4, (1.0, np.log(3))).confidences == pytest.approx([0.5])


def test_a_confidence_of_zero_gives_even_the_faintest_box():
    assert decode([(LEFT, 1e-5)], confidence=0.0).confidences == pytest.approx([2e-6])


def test_a_network_that_sees_defects_everywhere_gives_a_bounded_list():
    corners, scores = scattered(np.random.default_rng(0), 8400, 8, (0.01, 0.05))

    assert len(decode_boxes(corners, scores, 0.001)) == MAX_BOXES


@pytest.mark.parametrize("candidate", [(LEFT, 0.0), ([1.1, 0, 1.4, 1], 0.9), ([0.5, 0, 0.5, 1], 0.9)])
def test_no_score_or_no_area_in_the_picture_gives_no_boxes(candidate):
    assert not len(decode([candidate] * 5, confidence=0.0))
