import numpy as np
import pytest

from journeys import drive, path_of, track_of
from pipesight_services.distance.request import Unit
from pipesight_services.distance.track import DistanceTrack, Source
from pipesight_services.distance.unseen import cover_pipe
from pipesight_services.video.coverage import Gap, GapReason


def unseen(values, pictures=None, gaps=(), unit=Unit.METERS):
    path = path_of(values if pictures is None else pictures)
    coverage = cover_pipe(track_of(values, path, unit), path, gaps)
    return [(one.gap.reason.value, round(one.start, 1), round(one.end, 1)) for one in coverage.gaps]


def test_a_distance_is_absent_where_the_readings_do_not_give_it():
    values = drive((30, 0.2))
    track = track_of(np.where((values > 2) & (values < 4), np.nan, values))
    assert [track.value_at(time) for time in (5.5, 15, 25, 30.3, 33)] == [1.1, None, 5.0, 6.0, None]


def test_nothing_is_interpolated_across_a_reset():
    track = track_of([9, 9, 9, 0, 0, 0.2], path_of([0, 0, 0, 0, 0, 1]))
    assert [track.value_at(time) for time in (2, 2.5, 3)] == [9, None, 0]
    assert track.along_at(5) - track.along_at(0) == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        pytest.param(drive((20, 0.2), (60, 0), (20, 0.2)), [], id="a long stop"),
        pytest.param(np.repeat(drive((12, 1.2)), 5), [], id="a frame every five seconds"),
        pytest.param(drive((60, 0.2)).round(), [], id="whole metres"),
        pytest.param(drive((10, 0.2), (4, 1), (10, 0.2)), [("too_fast", 2, 6)], id="a dash"),
        pytest.param(drive((50, 0.2), (8, -1.2)), [], id="a fast pull-back"),
        pytest.param(drive((10, 0.2), (4, 1), (10, 0.2), (40, -0.2)), [], id="a dash, seen on the way back"),
        pytest.param(drive((10, 0.2), (4, 1), (10, 0.2), (8, -1)), [("too_fast", 2, 6)], id="fast both ways"),
        pytest.param(drive((10, 0.2), (20, 0), (1, 4), (10, 0.2)), [("frozen", 2, 6)], id="a freeze"),
        pytest.param(
            drive((10, -0.2), (4, -1), (9, -0.2), start=9), [("too_fast", 3, 7)], id="counting down"
        ),
    ],
)
def test_what_was_not_seen(values, expected):
    assert unseen(values) == expected


def test_a_counter_that_runs_on_over_a_frozen_picture():
    values = drive((40, 0.2))
    assert unseen(values, np.where((values > 2) & (values <= 6), 2, values)) == [("frozen", 2, 6)]


def test_slack_and_presets_hide_no_pipe():
    pictures = drive((20, 0), (20, 0.2))
    assert unseen(drive((10, -0.05), (10, 0.05), (20, 0.2)), pictures) == []
    assert unseen(drive((10, 0), (1, 7), (9, 0), (20, 0.2)), pictures) == []


def test_a_gap_in_time_hides_what_the_counter_passed():
    values = drive((40, 0.2))
    read = np.where((values > 2) & (values < 6), np.nan, values)
    assert unseen(read, values, [Gap(11, 30, GapReason.BLACK)]) == [("black", 2, 6)]


def test_an_unknown_unit_is_not_named_and_feet_are_not_too_fast():
    values = drive((60, 0.6))
    assert track_of(values, unit=None).unit is None
    assert unseen(values, unit=None) == []


def test_a_sparse_table_is_interpolated_and_calls_no_stop_frozen():
    path = path_of(drive((20, 0.2), (60, 0), (20, 0.2)))
    track = DistanceTrack.of([(0, 0), (100, 10)], Unit.METERS, Source.TABLE, path)
    assert (track.value_at(25), track.value_at(101)) == (2.5, None)
    (hidden,) = cover_pipe(track, path, [Gap(10, 15, GapReason.BLURRED)]).gaps
    assert (hidden.start, hidden.end) == (1, 1.5)


@pytest.mark.parametrize("seed", range(30))
def test_every_place_was_passed_slowly_or_lies_in_a_gap(seed):
    random = np.random.default_rng(seed)
    legs = [(int(random.integers(3, 9)), random.choice([0, 0.2, 0.2, 1.1, -0.2, -1.1])) for _ in range(12)]
    values = drive((15, 0.2), *legs)
    path = path_of(values)
    coverage = cover_pipe(track_of(values, path), path, [])
    lows, highs = np.sort([values[:-1], values[1:]], axis=0)
    places = np.arange(values.min() + 0.005, values.max(), 0.01)[:, None]
    seen = ((places > lows) & (places < highs) & (highs - lows < 0.5)).any(axis=1)
    listed = np.array([any(gap.start < place < gap.end for gap in coverage.gaps) for (place,) in places])
    assert not (seen & listed).any()
    # Only what one picture shows ahead may go unlisted.
    assert np.convolve(~seen & ~listed, np.ones(160)).max() < 160
    assert coverage.seen_fraction == pytest.approx(1 - listed.mean(), abs=0.01)
