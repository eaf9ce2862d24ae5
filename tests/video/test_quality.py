import cv2
import numpy as np
import pytest

from pipesight_services.video.coverage import Gap, GapReason, measure_coverage
from pipesight_services.video.quality import QualityGaps, judge
from pipesight_services.video.reader import IMAGE_SIZE
from pipesight_services.video.stills import read_still

BLACK, BLURRED = GapReason.BLACK, GapReason.BLURRED


def smooth_pipe():
    """A plain wall that darkens into the distance, with three faint joints."""
    y, x = np.mgrid[-240:240, -360:360]
    radius = np.hypot(x, y)
    wall = 170 * np.clip(radius / 200, 0.1, 1)
    for joint in (70, 120, 210):
        wall -= 18 * np.exp(-(((radius - joint) / 3) ** 2))
    return (wall[..., None] * (1.0, 0.85, 0.7)).astype(np.float32)


def blur(picture):
    return cv2.GaussianBlur(picture, (0, 0), 16)


def film(picture, noise=0, text=None):
    grain = noise * np.random.default_rng(0).standard_normal((480, 720, 1), np.float32)
    frame = np.clip(picture + grain, 0, 255).astype(np.uint8)
    for row in (40, 75, 250, 450) if text else ():
        cv2.putText(frame, "MH 1043 > MH 1044   123.4 ft", (30, row), cv2.FONT_HERSHEY_SIMPLEX, 0.8, text, 2)
    return cv2.resize(frame, IMAGE_SIZE, interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize(
    ("degrade", "reason"),
    [
        pytest.param(lambda pipe: pipe, None, id="smooth"),
        pytest.param(lambda pipe: pipe * 0.5, None, id="dark"),
        pytest.param(lambda pipe: pipe[..., ::-1] * (0.2, 0.5, 1.3), None, id="blue pipe"),
        pytest.param(lambda pipe: pipe * 0.04, BLACK, id="lamp off"),
        pytest.param(lambda pipe: pipe * 0.1 + 240, GapReason.WASHED_OUT, id="glare"),
        pytest.param(blur, BLURRED, id="submerged"),
        pytest.param(lambda pipe: blur(pipe) * 0.3 + 120, BLURRED, id="steamed"),
        pytest.param(lambda pipe: pipe * 0 + (0, 0, 220), GapReason.NO_SIGNAL, id="blue screen"),
    ],
)
def test_verdicts_hold_under_text_and_noise(degrade, reason):
    picture = degrade(smooth_pipe())
    for noise, text in [(0, None), (5, None), (0, (255, 255, 255)), (5, (0, 255, 255))]:
        assert judge(film(picture, noise, text)) == reason


@pytest.mark.parametrize("wall", [140.0, 250.0])
def test_a_sharp_crack_on_a_featureless_wall_is_seen(wall):
    picture = np.full((480, 720, 3), wall)
    assert judge(film(picture, 2, (0, 0, 0))) is not None
    cv2.polylines(
        picture, [np.array([(560, 20), (600, 160), (590, 300), (420, 400)])], False, (20, 20, 20), 6
    )
    assert judge(film(picture, 2)) is None


def test_snow_is_no_signal():
    assert judge(film(np.full((480, 720, 3), 128.0), 60, (255, 255, 255))) == GapReason.NO_SIGNAL


def test_real_stills_are_seen_until_they_are_blurred(real_data):
    paths = sorted((real_data / "defects" / "images" / "val").iterdir())
    stills = [cv2.resize(read_still(path), IMAGE_SIZE, interpolation=cv2.INTER_AREA) for path in paths[::2]]
    assert np.mean([judge(still) is None for still in stills]) > 0.98
    assert np.mean([judge(cv2.GaussianBlur(still, (0, 0), 8)) is None for still in stills]) < 0.03


def test_the_real_run_is_seen(real_data, read):
    _, samples = read(real_data / "footage" / "clay-run.mp4", size=IMAGE_SIZE)
    assert np.mean([judge(sample.image) is None for sample in samples]) > 0.98


def gaps_of(verdicts):
    """One letter for each sample, at 4 a second."""
    gaps = QualityGaps()
    for step, letter in enumerate(verdicts):
        gaps.add(step / 4, {".": None, "k": BLACK, "b": BLURRED}[letter])
    return gaps.finish(len(verdicts) / 4)


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ("", []),
        ("....", []),
        ("k", [Gap(0, 0.25, BLACK)]),
        ("." * 20 + "kk" + "." * 20, []),
        ("." * 20 + "kkkk" + "." * 20, [Gap(5, 6, BLACK)]),
        ("." * 20 + "kkbb" + "." * 20, [Gap(5, 5.5, BLACK), Gap(5.5, 6, BLURRED)]),
        ("k" + "." * 18 + "b", [Gap(0, 0.25, BLACK), Gap(4.75, 5, BLURRED)]),
    ],
)
def test_verdicts_become_gaps(verdicts, expected):
    assert gaps_of(verdicts) == expected


def test_many_flickers_do_not_add_up_to_seen():
    assert measure_coverage(100, gaps_of(".kk." * 100)).seen_fraction == 0.5
