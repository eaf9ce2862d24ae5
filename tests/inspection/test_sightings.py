import threading
from dataclasses import replace

import numpy as np
import pytest

from pipesight_services.detector.boxes import Boxes
from pipesight_services.inference.manifest import DetectorPart
from pipesight_services.inspection.findings import fold_recurring, group_sightings
from pipesight_services.inspection.looks import Look
from pipesight_services.inspection.prefetch import prefetched
from pipesight_services.inspection.result import Origin
from pipesight_services.inspection.sightings import SightingCollector
from pipesight_services.inspection.steps import Step
from pipesight_services.localizer.localizer import Interval

PART = DetectorPart(labels=["a", "b"], input_size=(32, 32), changes={}, confidence=0.25)
STOP = "a" * 15


def looks(script, frozen=False):
    """A letter a step: a box of that class, confident in capitals; '.' for no box, and ' ' for not seen."""

    def boxes(letter):
        if letter == ".":
            return Boxes.empty()
        confidence = 0.9 if letter.isupper() else 0.3
        return Boxes(
            np.array([[0.1, 0.1, 0.5, 0.5]]), np.array([confidence]), np.array(["ab".index(letter.lower())])
        )

    steps = [(n, 0 if frozen else n, c) for n, c in enumerate(script) if c != " "]
    return [Look(Step(n, n, n), picture, 0.5, boxes(c), picture) for n, picture, c in steps]


def findings(*stretches, part=PART):
    collector = SightingCollector(part, lambda step: bytes([step]))
    for seen, spans in stretches:
        collector.add(seen, [Interval(*span, 0.6) for span in spans])
    return sorted(fold_recurring(group_sightings(collector.finish())), key=lambda one: one.best.start)


def summary(found):
    return [(one.best.label, round(one.best.start * 3), round(one.best.end * 3)) for one in found]


@pytest.mark.parametrize(
    ("script", "spans", "expected"),
    [
        pytest.param("." * 12, [], [], id="clean"),
        pytest.param("." * 12, [(3, 9)], [("unclassified", 3, 9)], id="a stop with no box"),
        pytest.param("....A.......", [(3, 9)], [("unclassified", 3, 9)], id="one frame names nothing"),
        pytest.param("...aaaaBBBBB", [(3, 12)], [("b", 3, 12)], id="the stronger class names it"),
        pytest.param("..AAA.A.....", [], [("a", 2, 7)], id="driven past"),
        pytest.param("..aaaaaaaa..", [], [], id="unsure boxes in passing"),
        pytest.param("AA.......AA.", [], [], id="brief boxes in passing"),
        pytest.param("AAAA." + STOP, [(5, 20)], [("a", 5, 20)], id="the approach joins its stop"),
        pytest.param("BBBB." + STOP, [(5, 20)], [("b", 0, 4), ("a", 5, 20)], id="another class does not"),
        pytest.param("....." + STOP, [(0, 3), (5, 20)], [("a", 5, 20)], id="an unnamed glimpse does"),
        pytest.param(
            STOP + "." * 12 + "AAAA", [(0, 15)], [("a", 0, 15), ("a", 27, 31)], id="the next defect"
        ),
        pytest.param(STOP * 2, [(0, 15), (15, 30)], [("a", 0, 15), ("a", 15, 30)], id="two stops stay two"),
        pytest.param("aaaa" + " " * 30 + "aaaa", [(0, 8)], [("a", 0, 4), ("a", 34, 38)], id="split by a gap"),
    ],
)
def test_findings(script, spans, expected):
    assert summary(findings((looks(script), spans))) == expected


def test_an_unnamed_glimpse_well_before_a_stop_keeps_its_own_key_frame():
    found = findings((looks("." * 20 + STOP), [(0, 3), (20, 35)]))
    assert summary(found) == [("unclassified", 0, 3), ("a", 20, 35)]


def test_a_passing_defect_that_both_models_raise_in_turn_is_one_finding():
    (finding,) = findings((looks("A" * 14), [(5, 9)]))
    assert len(finding.sightings) == 3


def test_a_second_defect_in_one_interval_is_not_lost():
    assert summary(findings((looks("A" * 24 + "......" + "B" * 15), [(0, 45)]))) == [
        ("a", 0, 45),
        ("b", 30, 45),
    ]


@pytest.mark.parametrize(("corner", "labels"), [(0.55, ["a", "b"]), (0.12, ["unclassified"])])
def test_a_second_class_in_the_same_picture_is_a_defect_unless_it_is_the_same_box(corner, labels):
    corners = np.array([[0.1, 0.1, 0.5, 0.5], [corner, corner, corner + 0.4, corner + 0.4]])
    both = Boxes(corners, np.array([0.9, 0.8]), np.array([0, 1]))
    seen = [Look(Step(n, n, n), n, 0.5, both, n) for n in range(15)]
    assert [one.best.label for one in findings((seen, [(0, 15)]))] == labels


def elsewhere(seen, first):
    """From step `first` on, the boxes lie in another part of the picture."""
    moved = [replace(one, boxes=replace(one.boxes, corners=one.boxes.corners + 0.45)) for one in seen[first:]]
    return [*seen[:first], *moved]


def test_two_things_passed_one_after_the_other_are_two_findings():
    seen = looks("AAAAAABBBBB")
    assert summary(findings((elsewhere(seen, 6), []))) == [("a", 0, 6), ("b", 6, 11)]
    assert summary(findings((seen, []))) == [("a", 0, 11)]


def test_unsure_boxes_of_another_thing_do_not_stretch_a_finding():
    assert summary(findings((elsewhere(looks("AAAAbbbbbbbbb"), 4), []))) == [("a", 0, 4)]


def test_a_sure_track_outlasts_a_lapse_if_its_box_comes_back_in_place():
    seen = looks("AAAA........aaaa")
    assert summary(findings((seen, []))) == [("a", 0, 16)]
    assert summary(findings((elsewhere(seen, 4), []))) == [("a", 0, 4)]
    assert summary(findings((looks("aaaa........AAAA"), []))) == [("a", 12, 16)]


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        pytest.param([24, *[1] * 15, 24], [(0, 30), (30, 63)], id="two entries"),
        pytest.param([24, *[1] * 6, 24], [(0, 54)], id="a nudge"),
        pytest.param([9, *[1] * 15, 24], [(0, 48)], id="a pause before the turn"),
        pytest.param([15] * 4, [(0, 60)], id="a slow source"),
    ],
)
def test_two_long_stands_in_one_interval_are_two_findings(held, expected):
    pictures = np.repeat(np.arange(len(held)), held)
    seen = [replace(one, picture=n) for one, n in zip(looks("." * sum(held)), pictures, strict=True)]
    assert [one[1:] for one in summary(findings((seen, [(0, len(seen))])))] == expected


def test_one_picture_held_for_long_is_no_finding_by_itself():
    assert findings((looks("A" * 60, frozen=True), [])) == []


@pytest.mark.parametrize("label", ["disconnect", "deposition"])
def test_a_box_that_recurs_along_the_pipe_is_one_finding_that_loses_no_sighting(label):
    joints = PART.model_copy(update={"labels": [label, "rupture"]})
    script = ("." * 10).join(["AAAAAA", "AAAA", "AAAAA", *["BBBB"] * 3, STOP])
    found = findings((looks(script), [(87, 102)]), part=joints)
    assert [(one.best.label, len(one.sightings)) for one in found] == [
        (label, 3),
        *[("rupture", 1)] * 3,
        (label, 1),
    ]


def test_a_finding_keeps_its_sightings_and_shows_its_best_box():
    (finding,) = findings((looks("AAAA.aaaA" + STOP), [(5, 24)]))
    assert [one.origin for one in finding.sightings] == [Origin.DETECTOR, Origin.LOCALIZER]
    assert (finding.best.key_time, finding.best.key_frame) == (8 / 3, bytes([8]))


@pytest.mark.parametrize("seed", range(20))
def test_where_a_video_is_cut_into_stretches_does_not_matter(seed):
    random = np.random.default_rng(seed)
    seen = looks("".join(np.repeat(random.choice(list("AB..a"), 30), 3)))
    cut = int(random.integers(1, len(seen)))
    whole = summary(findings((seen, [])))
    assert whole
    assert summary(findings((seen[:cut], []), (seen[cut:], []))) == whole


def test_prefetch_hands_on_the_producers_error():
    with prefetched((1 // n for n in (1, 1, 0)), 1) as items:
        assert (next(items), next(items)) == (1, 1)
        with pytest.raises(ZeroDivisionError):
            next(items)


def test_prefetch_runs_a_bounded_way_ahead_and_stops_with_its_consumer():
    source, before = iter(range(1000)), set(threading.enumerate())
    with prefetched(source, 5) as items:
        assert next(items) == 0
    assert next(source) <= 8
    assert not [one for one in set(threading.enumerate()) - before if one.name.startswith("prefetch")]
