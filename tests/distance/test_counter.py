"""The real recogniser, on overlays whose every number is known."""

import cv2
import numpy as np
import pytest

from journeys import drive, path_of
from pipesight_models.simulation.fonts import lettering
from pipesight_services.distance import places
from pipesight_services.distance.counter import CounterReader
from pipesight_services.distance.request import Unit

WALL = cv2.resize(np.random.default_rng(0).integers(50, 130, (9, 40, 3), np.uint8), (1600, 288))


class Screen:
    """`lines` gives the bottom left corner's text for a second. The wall moves with the camera."""

    def __init__(self, where, lines):
        self._where, self._lines = where, lines

    def picture(self, step):
        second = step // 3
        picture = np.roll(WALL, round(self._where[second] * 150), axis=1)[:, :384].copy()
        for row, text in enumerate(reversed(self._lines(second))):
            letters = lettering(text, None, 22)[:, :370, None] / 255
            area = picture[256 - 24 * row :, 10:][:22, : letters.shape[1]]
            area[:] = area + (240 - area) * letters
        return picture

    def part(self, step, area):
        padded = cv2.copyMakeBorder(self.picture(step), *[300] * 4, cv2.BORDER_REPLICATE)
        return padded[area.top + 300 : area.bottom + 300, area.left + 300 : area.right + 300]


def read(where, lines):
    reader = CounterReader(Screen(where, lines))
    reader.add(np.repeat(np.arange(len(where)) * 3, 3).tolist(), path_of(where))
    reader.flush()
    return reader.finish()


def assert_follows(readings, true):
    times, values = np.array(readings).T
    np.testing.assert_allclose(values, np.asarray(true)[times.astype(int)], atol=0.051)
    assert np.diff([0, *times, len(true) - 1]).max() <= 3


def test_a_bare_counter_among_other_numbers():
    where = drive((10, 0.3), (6, 0), (12, 0.3), start=3)
    readings, unit = read(
        where,
        lambda t: [
            f"{100 + t:.1f}",
            f"{np.sin(3 * where[t]):+.1f}",
            "10234.1",
            f"{where[t]:06.1f}  14:09:{t:02}",
        ],
    )
    assert_follows(readings, where)
    assert unit is None


def test_a_counter_that_grows_is_pushed_up_is_reset_and_goes_negative():
    where = drive((20, 0.2), (10, 0), (10, -0.2), start=8.5)
    shown = where - where[25] * (np.arange(len(where)) >= 25)
    readings, unit = read(
        where, lambda t: ["Length: 42.50 m", f"{shown[t]:.2f} m", *["12 TO 3"] * (12 <= t < 17)]
    )
    assert_follows(readings, shown)
    assert unit is Unit.METERS


@pytest.mark.parametrize("text", ["0.0 ft", "Dist: 0.00 m", "42.50 m", "MH 10234  DN 300"])
def test_a_number_that_stands_while_the_camera_travels_is_no_distance(text):
    assert read(drive((15, 0.2)), lambda t: [text]) == ([], None)


def test_a_standing_camera_has_its_distance_for_next_to_nothing(monkeypatch):
    looks, recognise = [], places.read_line
    monkeypatch.setattr(places, "read_line", lambda *given: looks.append(1) or recognise(*given))
    readings, unit = read(np.zeros(60), lambda t: ["83.7 ft."])
    assert (readings, unit) == ([(second, 83.7) for second in range(60)], Unit.FEET)
    assert len(looks) <= 3
