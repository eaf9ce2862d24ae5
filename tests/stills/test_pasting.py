from pathlib import Path

import cv2
import numpy as np
import pytest

from pipesight_models.stills.dataset import Still, Stills
from pipesight_models.stills.pasting import Donors
from pipesight_services.detector.boxes import Boxes, box_iou

WALL = np.full((200, 300, 3), (150, 110, 70), np.uint8)


def one_box(*corners, kind=0):
    return Boxes.certain(np.array([corners]), np.array([kind]))


def paste(label, seed, into=WALL, held=None, defect=(0.1, 0.6, 0.35, 0.9)):
    """From a grey pipe of another size, whose defect is black."""
    donor = np.full((100, 100, 3), 90, np.uint8)
    left, top, right, bottom = (round(edge * 100) for edge in defect)
    donor[top:bottom, left:right] = 0
    donors = Donors(Stills(["other", label], [Still(Path("donor"), one_box(*defect, kind=1))], []))
    return donors.paste_into(into, held or Boxes.empty(), lambda _: donor, np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(12))
def test_a_pasted_defect_brings_its_box_and_takes_the_colour_of_its_new_pipe(seed):
    image, boxes = paste("rupture", seed)
    left, top, width, height = cv2.boundingRect((image[..., 0] < 40).astype(np.uint8))
    drawn = np.array([[left / 300, top / 200, (left + width) / 300, (top + height) / 200]])
    assert boxes.classes.tolist() == [1]
    assert box_iou(boxes.corners, drawn).item() > 0.9
    image[top - 2 : top + height + 2, left - 2 : left + width + 2] = WALL[0, 0]
    np.testing.assert_allclose(image, WALL, atol=6)
    assert WALL.min() == 70


@pytest.mark.parametrize(("label", "tops"), [("deposition", {0.6}), ("rupture", {0.1, 0.6})])
def test_only_what_gravity_does_not_place_is_turned_over(label, tops):
    assert {round(float(paste(label, seed)[1].corners[0, 1]), 2) for seed in range(20)} == tops


@pytest.mark.parametrize("seed", range(12))
def test_a_defect_that_is_there_is_not_covered(seed):
    image, boxes = paste("deposition", seed, held=one_box(0.1, 0.6, 0.3, 0.9))
    np.testing.assert_array_equal(image[:, :150], WALL[:, :150])
    assert boxes.classes.tolist() == [0, 1]


@pytest.mark.parametrize(
    "unfit", [{"into": WALL // 20}, {"into": WALL[:16, :16]}, {"defect": (0.1, 0.1, 0.9, 0.9)}]
)
def test_nothing_is_pasted_where_nothing_fits(unfit):
    image, boxes = paste("rupture", 0, **unfit)
    np.testing.assert_array_equal(image, unfit.get("into", WALL))
    assert not len(boxes)
