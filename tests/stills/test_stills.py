import cv2
import numpy as np
import pytest

from pipesight_models.stills.appearance import fill_text_masks
from pipesight_models.stills.dataset import read_stills
from pipesight_models.stills.viewpoint import mosaic, vary_viewpoint
from pipesight_services.detector.boxes import Boxes, box_iou
from pipesight_services.errors import InputError
from pipesight_services.inference.preprocess import balance_colour


def data_set(folder, names, label):
    for kind in ("images", "labels"):
        (folder / kind / "train").mkdir(parents=True)
    (folder / "data.yaml").write_text(f"names: {names}")
    (folder / "images/train/a.b.JPG").touch()
    (folder / "labels/train/a.b.txt").write_text(label)
    return folder


def test_data_sets_are_joined_by_class_name(tmp_path):
    first = data_set(tmp_path / "1", "[crack, root]", "\ufeff1 0.5 0.5 0.2 0.4\r\n\r\n")
    second = data_set(tmp_path / "2", "{0: root, 1: tap}", "0\t0.5 0.5 0.2 0.4\n1 .5 .5 1 1")
    stills = read_stills([first, second])
    assert stills.labels == ["crack", "root", "tap"]
    assert [still.boxes.classes.tolist() for still in stills.train] == [[1], [1, 2]]
    np.testing.assert_allclose(stills.train[0].boxes.corners, [[0.4, 0.3, 0.6, 0.7]])


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ("\n0 1 1", "line 2: expected"),
        ("3 .5 .5 .1 .1", "class 3 is not in"),
        ("0 120 80 30 30", "fractions"),
    ],
)
def test_a_bad_label_is_named(tmp_path, label, cause):
    with pytest.raises(InputError, match=cause):
        read_stills([data_set(tmp_path, "[crack]", label)])


@pytest.mark.parametrize("seed", range(40))
def test_boxes_follow_their_defect_into_every_view(seed):
    random = np.random.default_rng(seed)
    picture = cv2.ellipse(np.zeros((200, 300, 3), np.uint8), (120, 90), (45, 30), 0, 0, 360, (255, 0, 0), -1)
    boxes = Boxes.certain(np.array([[0.25, 0.3, 0.55, 0.6]]), np.array([0]))
    view = vary_viewpoint(picture, boxes, (160, 128), random)
    empty = (np.zeros_like(view[0]), Boxes.empty())
    tiled = mosaic([[view, empty, empty, empty][(seed + tile) % 4] for tile in range(4)], random)
    assert len(view[1]) == 1
    for image, moved in (view, tiled):
        left, top, width, height = cv2.boundingRect((image[..., 0] > 200).astype(np.uint8))
        drawn = np.array([[left / 160, top / 128, (left + width) / 160, (top + height) / 128]])
        assert (box_iou(moved.corners, drawn) > 0.55).all()


def test_blue_text_masks_are_filled_with_their_surroundings():
    picture = np.full((200, 200, 3), (120, 100, 80), np.uint8)
    masked = cv2.rectangle(picture.copy(), (20, 20, 80, 30), (0, 0, 255), cv2.FILLED)
    np.testing.assert_allclose(fill_text_masks(masked), picture, atol=12)


def test_colour_balance_undoes_a_cast():
    picture = np.random.default_rng(0).integers(40, 160, (32, 32, 3), dtype=np.uint8)
    red = (picture * (1.5, 0.5, 0.6)).astype(np.uint8)
    np.testing.assert_allclose(balance_colour(red).astype(int), balance_colour(picture), atol=3)
