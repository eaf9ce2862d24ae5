import numpy as np
import pytest

from pipesight_models.feeding import made_ahead
from pipesight_models.simulation import SurveySettings, write_stills
from pipesight_models.stills.batches import varied_batches
from pipesight_models.stills.dataset import read_stills
from pipesight_models.stills.pasting import Donors
from pipesight_services.errors import InputError


@pytest.fixture
def stills(tmp_path):
    write_stills(tmp_path, 5, 0, SurveySettings())
    for label in tmp_path.glob("labels/train/*.txt"):
        label.write_text("2 0.3 0.3 0.2 0.2")  # Small enough to be pasted.
    return read_stills([tmp_path])


def pictures(stills, workers):
    makers = varied_batches(stills.train, (64, 64), 2, np.random.default_rng(0), 0.5, Donors(stills))
    return np.stack([images for images, _, _ in made_ahead(makers, workers)])


def test_workers_make_the_same_batches_as_the_training_process(stills):
    alone = pictures(stills, 0)
    np.testing.assert_array_equal(pictures(stills, 2), alone)
    assert len({picture.tobytes() for picture in alone.reshape(6, -1)}) == 6


def test_a_worker_names_a_bad_picture_in_one_line(stills):
    stills.train[0].path.write_text("no picture")
    with pytest.raises(InputError) as raised:
        pictures(stills, 1)
    assert str(raised.value).startswith(f"{stills.train[0].path}: ")
    assert "\n" not in str(raised.value)


def test_batches_hold_pasted_defects(stills):
    def box_count(donors):
        makers = varied_batches(stills.train * 20, (64, 64), 10, np.random.default_rng(0), donors=donors)
        return sum(len(boxes) for make in makers for boxes in make()[1])

    assert box_count(Donors(stills)) > box_count(None) + 20
