import threading
from contextlib import closing
from contextvars import ContextVar
from types import SimpleNamespace

import numpy as np
import pytest

from pipesight_services.detector.boxes import Boxes
from pipesight_services.inference.manifest import DetectorPart
from pipesight_services.inspection.looks import Looker
from pipesight_services.inspection.sightings import SightingCollector
from pipesight_services.inspection.steps import Step
from pipesight_services.localizer.localizer import Interval


class Sees:
    """A picture is the number of its step. Those in `defects` get a box."""

    def __init__(self, defects=()):
        self.defects, self.asked = defects, []

    def detect(self, images, confidence):
        self.asked += images
        box = Boxes(np.array([[0.1, 0.1, 0.5, 0.5]]), np.array([0.9]), np.array([0]))
        return [box if image in self.defects else Boxes.empty() for image in images]


def looks_at(fresh, detector, batch_size=16, cuts=(), wanted=range(1000)):
    looker, steps = (
        Looker(detector, int, 0.3, batch_size),
        [Step(n, n, n // 3 * 3) for n in range(len(fresh))],
    )
    found = []
    for start, end in zip([0, *cuts], [*cuts, len(fresh)], strict=True):
        looker.add(steps[start:end], fresh[start:end])
        intervals = [Interval(n - start, n - start + 1, 0.6) for n in range(start, end) if n in wanted]
        found += looker.take([0.5] * (end - start), intervals)
    return found


def sightings(looks, *spans):
    part = DetectorPart(labels=["a"], input_size=(32, 32), changes={}, confidence=0.25)
    collector = SightingCollector(part, lambda step: bytes([step]))
    collector.add(looks, [Interval(*span, 0.6) for span in spans])
    return collector.finish()


@pytest.mark.parametrize("seed", range(20))
def test_in_an_interval_the_picture_of_each_second_is_detected_once_however_it_is_batched(seed):
    random = np.random.default_rng(seed)
    fresh = [True, *(random.random(59) < random.random())]
    pictures = np.cumsum(fresh)
    cuts = sorted(set(random.integers(1, 60, 4).tolist()))
    looks = looks_at(fresh, detector := Sees(range(0, 60, 2)), int(random.integers(1, 9)), cuts)

    assert sorted(pictures[detector.asked]) == sorted(set(pictures[::3]))
    for look in looks:
        assert pictures[look.boxed] == pictures[look.step.kept]
        assert len(look.boxes) == (look.boxed % 2 == 0)


@pytest.mark.parametrize("seed", range(40))
def test_the_sweep_passes_over_only_lone_pictures_that_were_driven_past(seed):
    random = np.random.default_rng(seed)
    fresh = [True, *(random.random(119) < random.uniform(0.3, 1))]
    defects = set(np.flatnonzero(random.random(120) < random.uniform(0, 0.6)).tolist())
    wanted = range(*sorted(random.integers(0, 120, 2).tolist()))
    cuts = sorted(set(random.integers(1, 120, 3).tolist()))
    swept = looks_at(fresh, detector := Sees(defects), int(random.integers(1, 9)), cuts, wanted)

    assert len(detector.asked) == len(set(detector.asked))
    for look in swept:
        if look.boxed in detector.asked:
            assert len(look.boxes) == (look.boxed in defects)
        else:
            assert look.step.number not in wanted
            assert {look.boxed - 3, look.boxed + 3} <= set(detector.asked) - defects


def test_plain_pipe_costs_every_other_second():
    looks_at([True] * 33, detector := Sees(), wanted=())
    assert detector.asked == list(range(0, 33, 6))


def test_one_picture_is_no_finding_though_its_boxes_last_while_the_camera_moves_on():
    stop_then_move = [True, *[False] * 3, *[True] * 8]
    assert not sightings(looks_at(stop_then_move, Sees([0])))
    assert sightings(looks_at([True] * 12, Sees([0, 3])))


@pytest.mark.parametrize(("defects", "start", "key"), [([3, 6], 4, 6), ([3], 3, 3)])
def test_a_key_frame_lies_inside_its_sighting_and_is_the_picture_that_was_boxed(defects, start, key):
    (one,) = sightings(looks_at([True] * 12, Sees(defects)), (4, 12))
    assert (one.label, one.start, one.key_time, one.key_frame) == ("a", start / 3, key / 3, bytes([key]))


def test_steps_are_added_while_the_detector_works_in_the_callers_context():
    job, added, seen = ContextVar("job"), threading.Event(), []

    def detect(images, confidence):
        seen.append((added.wait(10), job.get()))
        return [Boxes.empty() for _ in images]

    job.set("pipe 7")
    with closing(Looker(SimpleNamespace(detect=detect), int, 0.3, batch_size=1)) as looker:
        looker.add([Step(0, 0, 0)], [True])
        added.set()
        assert len(looker.take([0.5], [])) == 1
    assert seen == [(True, "pipe 7")]


def test_a_failure_of_the_detector_is_not_taken_for_sound_pipe():
    def detect(images, confidence):
        raise ConnectionError("no detector")

    with pytest.raises(ConnectionError, match="no detector"):
        looks_at([True] * 3, SimpleNamespace(detect=detect))
