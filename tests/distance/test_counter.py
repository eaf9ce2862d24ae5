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


def read(where, lines, screen=Screen):
    reader = CounterReader(screen(where, lines))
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


def test_a_bare_counter_that_is_zeroed_and_travels_little():
    where = drive((7, 0.14), (6, 0), (4, -0.12), (9, 0.14))
    shown = where - where[10] * (np.arange(len(where)) >= 10)
    assert_follows(read(where, lambda t: [f"{shown[t]:.2f}"])[0], shown)


def test_a_pushed_counter_is_not_swapped_for_the_slope_beside_it():
    where = drive((12, 0.2), (5, 0), (8, 0.2))
    readings, _ = read(
        where, lambda t: [f"{np.sin(7 * where[t]):+.1f}   {where[t]:06.1f}", *["CRACK"] * (12 <= t < 17)]
    )
    assert_follows(readings, where)


@pytest.mark.parametrize("speed", [0, 0.03])
def test_thin_white_lettering_on_a_bright_720p_wall(speed):
    where = drive((9, speed), start=8.24)
    grain = cv2.resize(np.random.default_rng(0).integers(180, 220, (240, 500), np.uint8), (1500, 720))

    class Bright(Screen):
        def picture(self, step):
            picture = cv2.merge([grain[:, round(where[step // 3] * 600) % 200 :][:, :1280]] * 3)
            line = f"2023-05-12 10:31:{step // 3:02}   Dist: {where[step // 3]:.2f} m   X01"
            for text, bottom in ("Length: 35.20 m", 40), (line, 700):
                letters = lettering(text, None, 24)[..., None] / 255
                area = picture[bottom - 24 : bottom, 20:][:, : letters.shape[1]]
                area[:] = area + (255 - area) * letters
            return picture

    readings, unit = read(where, None, Bright)
    assert_follows(readings, where)
    assert unit is Unit.METERS
