import numpy as np
import pytest

from pipesight_services.distance.misreads import Opinion, without_misreads
from pipesight_services.distance.ocr import Line
from pipesight_services.distance.request import Unit
from pipesight_services.distance.spellings import numbers_in, with_point, with_spaces

M, FT = Unit.METERS, Unit.FEET


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("18.40 m", [(18.4, M)]),
        ("18,40m", [(18.4, M)]),
        ("018.40", [(18.4, None)]),
        ("+18.40", [(18.4, None)]),
        ("-0001.2", [(-1.2, None)]),
        ("OO35.4", [(35.4, None)]),
        ("123.4 ft.", [(123.4, FT)]),
        ("123.4'", [(123.4, FT)]),
        ("13-25m", [(13.25, M)]),
        ("Length: 68_9 m", []),
        ("56 FT", [(56, FT)]),
        ("LZ1: +018.40 m", [(18.4, M)]),
        ("LZ1:18.40m", [(18.4, M)]),
        ("2019-11-05 14:09:13 距离: 8.24 m X01", [(8.24, M)]),
        ("2019-11-0514:09:13距离\N{FULLWIDTH COLON}8. 24mX01", [(8.24, M)]),
        ("2020年07月25日 距离 2.7米", [(2.7, M)]),
        ("4.99m 0.15m/s 2017-08-17 11:55:56", [(4.99, M)]),
        ("11:55:564.99m", [(4.99, M)]),
        ("0008.414:09:24", [(8.4, None)]),
        ("18.4014.03.2021", [(18.4, None)]),
        ("25.11.2016 001,83 52420", [(1.83, None)]),
        ("18.40 m 14.03.21", [(18.4, M)]),
        ("MH10234 > MH10235 06/28/21 01:23", []),
        ("DN 300 管径: 600mm 12 TO 12", []),
        ("Length: 42.5 m Länge 18,82 m 管长:45.77m", []),
        ("P: 0.31PSI 1.5% -0.3° Z: 2.5X D:__.__M", []),
    ],
)
def test_what_could_be_a_distance(text, expected):
    line = Line(text, np.linspace(0, 1, len(text)), np.ones(len(text)))
    assert [(one.value, one.unit) for one in numbers_in(line) if one.could_be_distance] == expected


@pytest.mark.parametrize(
    ("text", "centres", "values"),
    [
        pytest.param("5384612.2", [0, 1, 2, 3, 4, 7, 8, 9, 10], [53846, 12.2], id="a space left out"),
        pytest.param("0.61,41", [0, 1, 2, 6, 7, 8, 9], [0.6, 1.41], id="between two short numbers"),
        pytest.param("1 12.2", [0, 0.5, 1, 2, 3, 4], [1], id="a space put in"),
    ],
)
def test_the_places_of_digits_count_before_spaces(text, centres, values):
    line = with_spaces(Line(text, np.array(centres) / 10, np.ones(len(text))))
    assert [one.value for one in numbers_in(line)] == values


@pytest.mark.parametrize(
    ("text", "expected"),
    [("+142", "+1.42"), ("280m", "2.80m"), ("2801", "2801"), ("28.0", "28.0"), ("DN300", "DN300")],
)
def test_a_lost_point_is_put_back_only_among_the_known_digits(text, expected):
    assert with_point(Line(text, np.linspace(0, 1, len(text)), np.ones(len(text))), 3, 2).text == expected


def test_a_brief_zero_is_a_reset_and_no_fast_pull_back():
    moving, stood, zero, back = (
        [*map(Opinion, leg)] for leg in ([6, 6.5, 7], [7.8], [0], [-0.1, -0.4, -0.9])
    )
    readings = list(enumerate(moving + stood * 4 + zero * 3 + back))
    assert without_misreads(readings) == readings


def kept(values):
    return [one.value for _, one in without_misreads([(t, Opinion(v)) for t, v in enumerate(values)])]


@pytest.mark.parametrize(
    ("values", "dropped"),
    [
        pytest.param([17.8, 17.9, 108.0, 18.1, 18.2], [108.0], id="108 for 18"),
        pytest.param([88.0, 18.1, 18.2, 18.3, 18.4], [88.0], id="at the start"),
        pytest.param([18.1, 18.2, 18.3, 18.4, 88.5], [88.5], id="at the end"),
        pytest.param([5.1, 5.2, 6.3, 5.4, 5.5], [6.3], id="within reach"),
        pytest.param([14, 14.1, 14.2, 14.3, 0, 0, 0.1, 0.2, 0.3], [], id="a reset"),
        pytest.param([0.2, 0, -0.2, -0.4, -0.3, 0, 0.3], [], id="below zero and back"),
        pytest.param([9, 10, 11, 11, 10, 8.5, 7, 5.5], [], id="a fast pull-back"),
        pytest.param([], [], id="nothing"),
    ],
)
def test_misreads(values, dropped):
    assert kept(values) == [value for value in values if value not in dropped]


def test_a_digit_that_is_misread_for_as_long_as_it_shows():
    true = np.arange(20, 50, 0.5).tolist()
    assert kept([value + 50 * (30 <= value < 40) for value in true]) == [v for v in true if not 30 <= v < 40]


@pytest.mark.parametrize("seed", range(20))
def test_no_scattered_misread_survives(seed):
    random = np.random.default_rng(seed)
    true = np.cumsum(np.repeat(random.choice([0, 0.15, 0.3], 10), 10)).round(2)
    wrong = np.zeros(100, bool)
    wrong[random.choice(np.arange(1, 100, 3), 12, replace=False)] = True
    shown = true + wrong * random.choice([-10, 5, 20, 100], 100)
    readings = without_misreads([(time, Opinion(value)) for time, value in enumerate(shown)])
    assert all(opinion.value == true[time] for time, opinion in readings)
    assert len(readings) >= 80
