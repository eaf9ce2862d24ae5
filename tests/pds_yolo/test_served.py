from pathlib import Path

import numpy as np
import pytest

from pipesight_models.pds_yolo.served import sound_repeats
from pipesight_models.stills.dataset import Still
from pipesight_services.detector.boxes import Boxes

SOUND = Still(Path("sound.jpg"), Boxes.empty())
DAMAGED = Still(Path("damaged.jpg"), Boxes.certain(np.array([[0, 0, 1, 1]]), np.zeros(1)))


@pytest.mark.parametrize(
    ("sound", "damaged", "repeats"), [(5, 20, 4), (20, 5, 1), (1, 500, 10), (3, 0, 1), (0, 0, 1)]
)
def test_few_sound_stills_count_more_but_one_cannot_decide(sound, damaged, repeats):
    assert sound_repeats([SOUND] * sound + [DAMAGED] * damaged) == repeats
