from itertools import pairwise

import numpy as np
import pytest

from clips import frames_of
from pipesight_models.simulation import SurveySettings, write_survey
from pipesight_models.simulation.camera import Pose
from pipesight_models.simulation.defects import Defect
from pipesight_models.simulation.plan import plan_survey
from pipesight_models.simulation.scene import Layout, Scene, defect_box
from pipesight_models.simulation.wear import WornCamera

FAINT = {
    "slipped seal": "intrusion",
    "roots": "intrusion",
    "encrustation": "deposition",
    "slight offset": "misalignment",
    "spalling": "rupture",
    "chipped joint": "rupture",
}


def plans(count, **settings):
    return [plan_survey(seed, SurveySettings(duration=150, **settings)) for seed in range(count)]


def test_only_rough_surveys_have_faint_defects_and_their_truth_holds():
    rough, plain = plans(50, rough=True), plans(20)
    assert {one.defect.form for plan in rough for one in plan.sightings} >= FAINT.keys()
    assert not {one.defect.form for plan in plain for one in plan.sightings} & FAINT.keys()
    for plan in rough:
        assert all(first.end <= second.start for first, second in pairwise(plan.sightings))
        assert all(one.start < one.logged < one.end for one in plan.sightings)


def test_a_rough_operator_stands_longer_in_clean_pipe():
    def standing(rough):
        places = [
            [plan.motion.pose(time).z for time in range(100)]
            for plan in plans(20, defect_count=0, rough=rough)
        ]
        return np.mean(np.diff(places) == 0)

    assert standing(True) > 1.3 * standing(False) > 0


@pytest.mark.parametrize(("form", "label"), FAINT.items())
def test_a_faint_defect_shows_on_its_side_of_the_pipe(form, label):
    scene = Scene(3, Layout(8, [Defect(label, form, 8, 0.6, np.pi / 2)], weathered=True), None)
    left, _, right, _ = defect_box(scene.look(Pose(6), 200, 160), 0)
    assert left + right > 1


def test_worn_cameras_are_grey_or_cast_and_some_show_no_text():
    cameras = [WornCamera(seed, 64, 64) for seed in range(40)]
    picture = np.full((64, 64, 3), (110, 100, 90), np.uint8)
    colours = np.array([camera.spoil(picture, 0)[32, 32] for camera in cameras], int)
    assert (np.ptp(colours, axis=1) == 0).any()
    assert set(colours.argmax(axis=1)) == {0, 1, 2}
    assert {camera.shows_text for camera in cameras} == {True, False}


def test_a_seed_fixes_a_rough_survey(tmp_path):
    settings = SurveySettings(duration=10, width=128, height=96, fps=0.5, rough=True)
    for name in "ab":
        write_survey(tmp_path / f"{name}.mp4", 1, settings)
    np.testing.assert_array_equal(frames_of(tmp_path / "a.mp4"), frames_of(tmp_path / "b.mp4"))


def test_the_wait_is_before_a_sound_joint():
    for plan in plans(12, rough=True, scenes=("wait",)):
        (wait,) = plan.scenes
        assert 0.8 < -plan.motion.pose(wait.start).z % plan.layout.joint_spacing < 2.7
        assert all(one.end <= wait.start or wait.end <= one.start for one in plan.sightings)
