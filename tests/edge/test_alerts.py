import random

import pytest

from pipesight.v1.detection_pb2 import Box, Detection
from pipesight_services.edge.source import Source
from pipesight_services.edge.tracker import Tracker
from pipesight_services.errors import InputError


def found(label, left, top, side=0.2, confidence=0.9):
    return Detection(
        label=label, confidence=confidence, box=Box(left=left, top=top, right=left + side, bottom=top + side)
    )


def alerts(frames, fps=30):
    tracker = Tracker()
    return [one.label for n, boxes in enumerate(frames) for one in tracker.update(n / fps, boxes, 0.6)]


@pytest.mark.parametrize("fps", [1, 10, 30])
@pytest.mark.parametrize("seed", range(10))
def test_a_defect_that_grows_drifts_and_flickers_raises_one_alert(seed, fps):
    chance, frames = random.Random(seed), []
    for number in range(20 * fps):
        share = number / (20 * fps)
        label = "rupture" if chance.random() < 0.85 else "intrusion"
        box = found(
            label, 0.4 - 0.3 * share + chance.uniform(0, 0.02), 0.3, 0.1 + 0.4 * share, chance.uniform(0.5, 1)
        )
        part = found("rupture", box.box.left, 0.3, 0.05, box.confidence * 0.9)
        frames.append([] if chance.random() < 0.2 else [box, part][: chance.randint(1, 2)])
    assert len(alerts(frames, fps)) == 1


A, FAR, OTHER = found("rupture", 0.1, 0.1), found("rupture", 0.7, 0.7), found("lateral", 0.7, 0.1)


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        pytest.param([[A]] * 5 + [[]] * 60, [], id="a glimpse"),
        pytest.param([[found("rupture", 0.1, 0.1, confidence=0.4)]] * 200, [], id="never strong"),
        pytest.param([[A]] * 30 + [[]] * 60 + [[FAR]] * 30, ["rupture"], id="a swing of the camera"),
        pytest.param([[A]] * 30 + [[]] * 200 + [[A]] * 30, ["rupture"] * 2, id="the next one"),
        pytest.param([[A, FAR]] * 30, ["rupture"] * 2, id="two at once"),
        pytest.param([[A]] * 30 + [[A, OTHER]] * 30, ["rupture", "lateral"], id="another class"),
    ],
)
def test_which_boxes_raise_alerts(frames, expected):
    assert alerts(frames) == expected


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://admin:hunter2@cam.local:554/live",
        "RTSP://admin:hunter2@x@cam.local:554/live",
        " rtsp://cam.local:554/user=admin&password=hunter2&channel=1.sdp\n",
        "rtsp://cam.local:554?pwd=hunter2",
    ],
)
def test_a_source_is_named_without_its_password(text):
    source = Source.parse(text)
    assert source.name == "rtsp://cam.local:554"
    assert "hunter2" in source.location
    assert "hunter2" not in repr(source)


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://admin:hunter2/x@cam/live",
        "rtsp://admin:1#hunter2@cam/live",
        "rtsp://admin:hunter2",
        "rtsp://cam/password=a@hunter2/live",
        "rtsp:/admin:hunter2@cam/live",
        "admin:hunter2@cam/live",
        "http://admin:hunter2@cam/live",
    ],
)
def test_a_mistyped_address_is_refused_without_being_repeated(text):
    with pytest.raises(InputError, match="rtsp://") as refusal:
        Source.parse(text)
    assert "hunter2" not in str(refusal.value)
