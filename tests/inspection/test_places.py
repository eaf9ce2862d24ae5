"""Merging, distances and clock positions, on constructed sightings."""

import numpy as np
import pytest

from journeys import drive, path_of, track_of
from pipesight_services.detector.boxes import Boxes
from pipesight_services.inspection.clock import axis_at, clock_of
from pipesight_services.inspection.outside import Surroundings
from pipesight_services.inspection.places import place_findings
from pipesight_services.inspection.result import Clock, Origin, Sighting

LEFT, RIGHT = np.array([0.05, 0.4, 0.25, 0.6]), np.array([0.75, 0.4, 0.95, 0.6])


def seen(label, start, end, box=LEFT, key=None, parts=()):
    origin = Origin.LOCALIZER if end - start >= 4 else Origin.DETECTOR
    boxed = (None, None) if label == "unclassified" else (box, (start, end))
    key = (start + end) / 2 if key is None else key
    return Sighting(label, 0.8, start, end, origin, key, b"", Boxes.empty(), *boxed, parts)


def placed(places, *sightings, counter=None):
    path = path_of(places)
    track = track_of(places if counter is None else counter, path)
    return place_findings(sorted(sightings, key=lambda one: one.start), track, path, 4 / 3)


def summary(findings):
    return [(one.best.label, one.distance, len(one.sightings)) for one in findings]


@pytest.mark.parametrize("counter", [True, False])
@pytest.mark.parametrize("seed", range(25))
def test_a_pull_back_gives_each_defect_once(seed, counter):
    random = np.random.default_rng(seed)
    legs = [
        leg
        for _ in range(5)
        for leg in ((int(random.integers(12, 40)), 0.2), (int(random.integers(6, 15)), 0))
    ]
    ends = np.cumsum([leg[0] for leg in legs])
    way_in, speed = drive(*legs, (10, 0.2)), random.uniform(0.3, 0.8)
    places = drive(*legs, (10, 0.2), (int(way_in[-1] / speed), -speed))
    turn = len(way_in) - 1
    slipped = np.where(np.arange(len(places)) > turn, places + 0.015 * (places[turn] - places), places)
    labels = random.choice(["rupture", "lateral", "obstacle"], 5)
    stops = [seen(label, a - 2, b) for label, a, b in zip(labels, ends[::2], ends[1::2], strict=True)]
    passed = turn + (way_in[-1] - way_in[ends[::2]] + 0.2) / speed
    again = [seen(label, time - 0.7, time + 0.7) for label, time in zip(labels, passed, strict=True)]

    found = placed(places, *stops, *again, counter=slipped if counter else places * np.nan)
    assert [one.best for one in found] == stops
    assert sum(len(one.sightings) for one in found) == 10
    if counter:
        assert [one.sightings for one in found] == list(zip(stops, again, strict=True))
    assert [one.distance for one in found] == [
        pytest.approx(d) if counter else None for d in way_in[ends[::2]]
    ]


OUT_AND_BACK = drive((10, 0.2), (10, 0), (30, 0.2), (20, -0.4))


def test_what_only_the_way_back_shows_is_kept():
    first = seen("rupture", 9, 20)
    assert len(placed(OUT_AND_BACK, first, seen("rupture", 54, 56))) == 2
    assert len(placed(OUT_AND_BACK, first, seen("rupture", 64, 66, RIGHT))) == 2
    assert len(placed(OUT_AND_BACK, first, seen("rupture", 64, 66))) == 1


def test_flow_alone_never_joins_two_stops():
    places = drive((10, 0.2), (10, 0), (20, 0.2), (12, -0.3), (10, 0))
    stops = seen("rupture", 9, 20), seen("rupture", 51, 62)
    assert len(placed(places, *stops)) == 1
    assert len(placed(places, *stops, counter=places * np.nan)) == 2


def test_flow_alone_never_hides_an_unnamed_stop_behind_a_glimpse():
    sightings = seen("unclassified", 9, 20), seen("rupture", 64, 66)
    assert len(placed(OUT_AND_BACK, *sightings, counter=OUT_AND_BACK * np.nan)) == 2


def test_a_stop_that_only_its_approach_names_is_still_the_findings_time():
    (finding,) = placed(
        drive((10, 0.2), (10, 0), (9, 0.2)), seen("rupture", 7, 9), seen("unclassified", 9, 20)
    )
    assert (finding.best.label, finding.best.start, finding.best.end) == ("rupture", 8, 20)


def test_reversing_with_no_box_and_no_stop_is_no_finding():
    assert placed(OUT_AND_BACK, seen("unclassified", 52, 60)) == []


def test_different_defects_at_one_joint_stay_apart():
    both = seen("misalignment", 9, 20), seen("intrusion", 11, 19)
    found = placed(OUT_AND_BACK, *both, seen("intrusion", 64, 66))
    assert summary(found) == [("misalignment", 2, 1), ("intrusion", 2, 2)]


def test_one_stop_is_one_finding_but_two_stops_are_two():
    places = drive((10, 0.2), (20, 0), (3, 0.2), (10, 0))
    found = placed(places, seen("rupture", 9, 16), seen("rupture", 20, 30), seen("rupture", 32, 43))
    assert summary(found) == [("rupture", 2, 2), ("rupture", 2.6, 1)]


def test_a_second_pipe_in_one_video_keeps_its_defects():
    places = np.concatenate([drive((30, 0.2), (10, 0), (20, 0.2))] * 2)
    assert (
        summary(placed(places, seen("rupture", 29, 40), seen("rupture", 90, 101))) == [("rupture", 6, 1)] * 2
    )


def test_the_distance_is_that_of_the_stop_and_follows_a_reset_there():
    places = drive((10, 0.2), (20, 0), (10, 0.2))
    assert placed(places, seen("obstacle", 5, 30, key=7))[0].distance == 2
    counter = places + np.where(np.arange(len(places)) < 22, 12, -2)
    assert placed(places, seen("obstacle", 5, 30, key=15), counter=counter)[0].distance == 0


def test_a_long_defect_has_a_start_and_an_end():
    places = drive((60, 0.2))
    (long,) = placed(places, seen("deposition", 10, 20), seen("deposition", 22, 35))
    assert (long.distance, long.end_distance) == (2, 7)
    assert placed(places, seen("deposition", 10, 16))[0].end_distance is None
    assert placed(places, seen("lateral", 10, 35))[0].end_distance is None


@pytest.mark.parametrize(
    ("box", "label", "axis", "expected"),
    [
        (LEFT, "rupture", (0.5, 0.5), Clock(9)),
        ((0.45, 0.0, 0.55, 0.2), "lateral", (0.5, 0.5), Clock(12)),
        ((0.45, 0.45, 0.55, 0.55), "rupture", (0.5, 0.25), Clock(6)),
        ((0.2, 0.1, 0.8, 0.35), "rupture", (0.5, 0.5), Clock(10, 2)),
        ((0.2, 0.1, 0.8, 0.9), "misalignment", (0.5, 0.5), Clock(12, 12)),
        ((0.2, 0.1, 0.8, 0.9), "lateral", (0.5, 0.5), None),
    ],
)
def test_the_clock_is_measured_about_the_axis(box, label, axis, expected):
    assert clock_of(np.array(box), label, np.array(axis), 4 / 3) == expected


def test_neither_the_wall_nor_a_laterals_bore_gives_an_axis():
    places = drive((20, 0.2), (16, 0), (20, 0.2))
    path = path_of(places, at_wall=[24, 25, 32, 33])
    known = [axis_at(time, path, track_of(places, path)) is not None for time in (22, 25, 28, 35)]
    assert known == [True, False, False, True]


def outside(places, other_colour, *sightings):
    """The seconds in `other_colour` show grey with no bore, and the rest a clay pipe."""
    radius = np.hypot(*np.mgrid[-1:1:256j, -1.25:1.25:320j])[..., None]
    surroundings, path = Surroundings(), path_of(places, at_wall=other_colour)
    for second, place in enumerate(places):
        light = np.minimum(radius * 1.5, 1) * (0.8 + 0.2 * np.sin(9 * radius + 7 * place))
        picture = (120, 120, 120) + 0 * light if second in other_colour else (220, 110, 70) * light
        surroundings.add(second, picture.astype(np.uint8))
    return surroundings.outside_pipe(sightings, track_of(places, path), path, [])


def test_a_manhole_gives_no_finding_but_the_defect_before_it_stays():
    places = drive((20, 0.2), (8, 0), (5, 0.2), (10, 0))
    ring, shaft = seen("misalignment", 19, 30), seen("lateral", 30, 44)
    whole = seen("lateral", 19, 44, parts=(ring, shaft))
    assert outside(places, range(30, 44), whole) == ([ring], [(30, 44)])


def test_a_blockage_or_a_lateral_that_fills_the_picture_is_no_manhole():
    blocked = seen("obstacle", 24, 29), seen("obstacle", 30, 44)
    assert outside(drive((33, 0.2), (10, 0)), range(30, 44), *blocked)[0] == list(blocked)
    lateral = seen("lateral", 30, 44)
    assert outside(drive((30, 0.2), (13, 0)), range(30, 44), lateral) == ([lateral], [])
