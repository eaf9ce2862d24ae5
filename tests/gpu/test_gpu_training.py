import pytest
import torch

from pipesight_models.pds_yolo.model import PdsYolo
from pipesight_models.pds_yolo.train import DetectorRecipe, train_detector
from pipesight_models.simulation import SurveySettings, write_stills
from pipesight_models.stills.dataset import read_stills

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def test_the_detector_trains_on_the_gpu(tmp_path):
    write_stills(tmp_path, 16, 0, SurveySettings())
    stills, lines = read_stills([tmp_path]), []
    recipe = DetectorRecipe(epochs=30, batch_size=8, warmup_steps=4)
    train_detector(PdsYolo(stills.labels, recipe.changes), stills, recipe, tmp_path / "run", {}, lines.append)
    losses = [float(line.split()[-1]) for line in lines]
    assert torch.cuda.max_memory_allocated() > 0
    assert losses[-1] < losses[0]
