import numpy as np
import pytest

from pipesight_services.features.extractor import LocalFeatureExtractor
from pipesight_services.features.rows import FeatureRows
from pipesight_services.inference.bundle import Bundle


class Marks:
    """Networks whose features are one pixel of their input, so that a row tells which picture it is of."""

    def load(self, name):
        return self

    def run(self, inputs):
        marks = next(iter(inputs.values()))[:, 0, :8, 0].astype(np.float32)
        return {"features": marks, "scores": marks} if "images" in inputs else {"features": marks}


def static_rows(shown, batch_size):
    blocks = np.random.default_rng(0).integers(0, 255, (max(shown) + 1, 28, 28, 3), dtype=np.uint8)
    pictures = blocks.repeat(8, axis=1).repeat(8, axis=2)
    extractor = LocalFeatureExtractor(Bundle.open().features, Marks(), batch_size)
    return FeatureRows.join(list(extractor.extract(pictures[list(shown)]))).static


@pytest.mark.parametrize("batch_size", [1, 2, 3, 16])
def test_the_networks_see_the_picture_of_each_whole_second(batch_size):
    shown = [0, 1, 2, 3, 3, 4, 5, 5, 6, 6, 7]
    described = [0, 0, 0, 3, 3, 3, 5, 5, 6, 6, 6]
    alone = {picture: static_rows([picture], 1)[0] for picture in set(shown)}

    assert len({row.tobytes() for row in alone.values()}) == len(alone)
    assert np.array_equal(static_rows(shown, batch_size), [alone[one] for one in described])
