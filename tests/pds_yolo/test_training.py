from dataclasses import replace

import pytest
import torch

from pipesight_models.pds_yolo.model import Changes, PdsYolo
from pipesight_models.pds_yolo.train import DetectorRecipe, train_detector
from pipesight_models.simulation import SurveySettings, write_stills
from pipesight_models.stills.dataset import read_stills
from pipesight_services.errors import InputError

RECIPE = DetectorRecipe(epochs=3, size=(64, 64), batch_size=4, warmup_steps=1)


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stills")
    write_stills(folder, 8, 0, SurveySettings())
    return read_stills([folder])


def train(stills, run, report=lambda line: None, recipe=RECIPE):
    torch.manual_seed(0)
    return train_detector(PdsYolo(stills.labels, recipe.changes), stills, recipe, run, {}, report)


def test_an_interrupted_run_resumes_to_the_same_weights(stills, tmp_path):
    def interrupt(line):
        raise KeyboardInterrupt

    whole = train(stills, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(stills, tmp_path / "broken", interrupt)
    lines = []
    resumed = train(stills, tmp_path / "broken", lines.append)
    assert [line.split(":")[0] for line in lines] == ["detector epoch 2/3", "detector epoch 3/3"]
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())

    torch.manual_seed(0)
    untrained = PdsYolo(stills.labels, Changes())
    assert not torch.allclose(whole.model[3].conv.weight, untrained.model[3].conv.weight)

    with pytest.raises(InputError, match="other switches"):
        train(stills, tmp_path / "broken", recipe=replace(RECIPE, changes=Changes(mlca=False)))
