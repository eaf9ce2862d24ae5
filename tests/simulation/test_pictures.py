from pathlib import Path

import cv2
import numpy as np
import pytest

from pipesight_models.simulation import LABELS, SurveySettings, write_stills
from pipesight_models.simulation.camera import Pose
from pipesight_models.simulation.chance import Chance
from pipesight_models.simulation.defects import Defect, place_defect
from pipesight_models.simulation.real_textures import unwrap_wall
from pipesight_models.simulation.scene import Layout, Scene, defect_box
from pipesight_services.errors import InputError

WIDTH, HEIGHT = 200, 160


@pytest.mark.parametrize("label", LABELS)
def test_a_box_holds_the_pixels_that_the_defect_changes(label: str) -> None:
    defect = place_defect(Chance(5, "test"), label, 20, 8)
    pose = Pose(defect.near - 2.2)
    damaged, sound = (
        Scene(5, Layout(8, defects), None).look(pose, WIDTH, HEIGHT) for defects in ([defect], [])
    )
    change = np.abs(damaged.surface[..., :3].astype(int) - sound.surface[..., :3]).max(axis=2)
    rows, columns = np.nonzero((change > 45) | (np.abs(damaged.depth - sound.depth) > 0.01))
    changed = (columns.min() / WIDTH, rows.min() / HEIGHT, columns.max() / WIDTH, rows.max() / HEIGHT)
    assert defect_box(damaged, 0) == pytest.approx(changed, abs=0.07)
    assert defect_box(sound, 0) is None


def test_turning_to_a_lateral_looks_up_a_second_pipe() -> None:
    scene = Scene(1, Layout(8, [Defect("lateral", "flush", 4, 1, np.pi / 2)]), None)
    right, left = (scene.look(Pose(4, pan=pan), WIDTH, HEIGHT) for pan in (np.pi / 2, -np.pi / 2))
    assert right.depth[HEIGHT // 2, WIDTH // 2] > 10
    assert left.depth[HEIGHT // 2, WIDTH // 2] == pytest.approx(1, abs=0.01)


def test_stills_form_a_repeatable_yolo_data_set(tmp_path: Path) -> None:
    for name in "ab":
        write_stills(tmp_path / name, 14, 2, SurveySettings())
    images = sorted((tmp_path / "a/images/train").iterdir())
    labels = [(tmp_path / "a/labels/train" / f"{image.stem}.txt").read_text().split() for image in images]
    assert len(images) == 14
    assert 0 < labels.count([]) < 14
    assert all(0 < float(value) <= 1 for label in labels for value in label[1:])
    assert all(each.read_bytes() == (tmp_path / "b/images/train" / each.name).read_bytes() for each in images)
    assert "  2: rupture\n" in (tmp_path / "a/data.yaml").read_text()


def test_real_textures_leave_out_labelled_defects_and_blanking(tmp_path: Path) -> None:
    still = np.full((300, 400, 3), (90, 120, 160), np.uint8)
    still[140:160, 190:210] = 0
    still[120:180, 60:110] = (60, 170, 60)
    still[120:180, 290:340] = (255, 0, 0)
    for kind in ("images", "labels"):
        (tmp_path / kind / "train").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "images/train/a.png"), still)
    (tmp_path / "labels/train/a.txt").write_text("2 0.2125 0.5 0.125 0.2\n")
    colour, detail = unwrap_wall(tmp_path, Chance(0, "test"), (340, 768))
    assert colour / colour[0] == pytest.approx([1, 0.75, 0.5625], abs=0.01)
    assert np.abs(detail - 1).max() < 0.05
    write_stills(tmp_path / "out", 1, 0, SurveySettings(textures=tmp_path))


def test_a_textures_folder_without_stills_is_refused(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="no JPEG or PNG"):
        write_stills(tmp_path / "out", 1, 0, SurveySettings(textures=tmp_path))
