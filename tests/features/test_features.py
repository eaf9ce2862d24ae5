import cv2
import numpy as np
import pytest
import pywt

from pipesight_services.features.motion import MOTION_NAMES, MovementMeter, pose, thumbnail
from pipesight_services.features.rows import MAX_HOLD_STEPS
from pipesight_services.features.shots import find_shots
from pipesight_services.features.wavelet import llh_band
from pipesight_services.inference.preprocess import prepare
from pipesight_services.video.stills import read_still

WALL = cv2.normalize(
    cv2.GaussianBlur(np.random.default_rng(0).random((900, 900, 3), np.float32), (0, 0), 7),
    None,
    0,
    255,
    cv2.NORM_MINMAX,
    cv2.CV_8U,
)


def view(across=0, down=0, roll=0, zoom=1):
    transform = cv2.getRotationMatrix2D((450, 450), -roll, zoom)
    transform[:, 2] += (across - 338, down - 338)
    return cv2.warpAffine(WALL, transform, (224, 224))


def test_llh_band_is_the_3d_transforms_high_pass_in_time():
    clip = np.stack([view(), view(across=9)])
    expected = pywt.dwtn(clip.astype(np.float32), "haar", axes=(0, 1, 2))["daa"][0]
    np.testing.assert_allclose(llh_band(*clip), expected, atol=1e-3)
    assert not llh_band(clip[0], clip[0]).any()


@pytest.mark.parametrize(
    ("move", "name", "sign"),
    [
        ({"across": 12}, "pan", 1),
        ({"across": -80}, "pan", -1),
        ({"down": 20}, "tilt", 1),
        ({"roll": 5}, "roll", 1),
        ({"zoom": 1.1}, "forward", 1),
        ({"zoom": 0.92}, "forward", -1),
    ],
)
def test_each_movement_shows_in_its_own_feature(move, name, sign):
    movement = MovementMeter().measure(thumbnail(view()), thumbnail(view(**move)), 1)
    assert MOTION_NAMES[np.abs(movement[:4]).argmax()] == name
    assert sign * movement[MOTION_NAMES.index(name)] > 1


def test_pose_finds_the_bore():
    ahead = pose(thumbnail(cv2.circle(view(), (170, 112), 30, (0, 0, 0), -1)))
    assert ahead[:2] == pytest.approx([4 * (170 / 224 - 0.5), 0], abs=0.1)
    assert ahead[2] > 2 > 0 > pose(thumbnail(view()))[2]


def test_real_pans_have_their_direction(real_data):
    folders = sorted((real_data / "footage/pans").iterdir())
    assert len(folders) == 13
    for folder in folders:
        frames = [prepare(read_still(path), (224, 224)) for path in sorted(folder.iterdir())[::3]]
        pan = sum(shot.movement[0] for shot in find_shots(frames))
        assert (pan > 0) == folder.name.startswith("left"), folder.name


def moving_steps(places):
    noise = np.random.default_rng(0)
    images = [cv2.add(view(across=x), noise.integers(0, 4, (224, 224, 3), dtype=np.uint8)) for x in places]
    return [
        step >= shot.steps - shot.moving_steps for shot in find_shots(images) for step in range(shot.steps)
    ]


@pytest.mark.parametrize("holds", [[1] * 6, [3] * 6, [2, 18, 1, MAX_HOLD_STEPS, 7]])
def test_a_slow_source_is_not_a_stopped_camera(holds):
    places = np.repeat(np.arange(len(holds) + 1) * 20, [*holds, 1])
    assert moving_steps(places) == [True] * sum(holds) + [False]


@pytest.mark.parametrize(("noise", "expected"), [(0, 18), (3, 1)], ids=["one frame", "many frames"])
def test_missing_frames_after_a_slight_move_are_not_a_stop(noise, expected):
    random = np.random.default_rng(0)
    nudged = cv2.add(view(), np.ones((224, 224, 3), np.uint8))
    nudged[::2] = cv2.add(view(), np.full((224, 224, 3), 2, np.uint8))[::2]
    held = [cv2.add(nudged, random.integers(0, noise + 1, nudged.shape, np.uint8) // 3) for _ in range(18)]
    shots = list(find_shots([view(), *held, view(across=40)]))
    assert [(shot.steps, shot.moving_steps) for shot in shots] == [(1, 1), (18, expected), (1, 0)]


def test_a_stopped_camera_is_still_until_it_moves_off():
    assert moving_steps([0, 20, *[40] * 50, 60]) == [True, True, *[False] * 49, True, False]
