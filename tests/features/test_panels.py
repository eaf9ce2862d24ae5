import cv2
import numpy as np
import pytest

from pipesight_services.features.panels import without_panels


def wall(random, level=130):
    return random.normal(level, 25, (224, 224, 3)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("seed", range(20))
def test_a_panel_of_any_colour_and_place_takes_the_walls_colour(seed):
    random = np.random.default_rng(seed)
    picture = wall(random)
    (top, left), (height, width) = random.integers(0, 120, 2), random.integers(26, 105, 2)
    picture[top : top + height, left : left + width] = [(0, 0, 0), (255, 255, 255), (0, 0, 255)][seed % 3]
    (painted,) = without_panels([picture])

    assert np.abs(painted[top : top + height, left : left + width].astype(int) - 130).max() < 30
    changed = (painted != picture).any(axis=2)
    assert changed.sum() <= (height + 10) * (width + 10)


def test_a_black_bore_and_a_plain_picture_are_left_alone():
    bore = cv2.circle(wall(np.random.default_rng(0)), (112, 112), 50, (0, 0, 0), cv2.FILLED)
    pictures = [bore] * 3 + [np.full_like(bore, 90)] * 3
    assert np.array_equal(list(without_panels(pictures)), pictures)


def test_a_panel_is_kept_against_a_dark_wall_and_dropped_once_it_has_gone():
    random = np.random.default_rng(0)
    lit, gone = wall(random), wall(random)
    lit[150:200, 30:190] = 0
    dim = lit.copy()
    dim[:150, 80:140] = 0
    painted = list(without_panels([lit] * 3 + [dim] * 3 + [gone]))

    assert painted[3][175, 40].min() > 100
    assert next(without_panels([dim])) is dim
    assert painted[6] is gone
