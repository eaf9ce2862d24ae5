import shutil
from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from pipesight_models.pds_yolo import train as training
from pipesight_models.pds_yolo.experiment import compare_detectors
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


def test_a_run_ends_with_the_weights_that_validated_best(stills, tmp_path, monkeypatch):
    seen = []

    def validate(model, *_):
        seen.append(deepcopy(model.state_dict()))
        return SimpleNamespace(map50=[0.2, 0.5, 0.3][len(seen) - 1])

    monkeypatch.setattr(training, "validate", validate)
    monkeypatch.setattr(training, "_VALIDATE_EVERY", 1)
    kept = train(replace(stills, val=stills.train), tmp_path).state_dict()
    torch.testing.assert_close(kept, seen[1])
    assert not torch.equal(kept["model.3.conv.weight"], seen[2]["model.3.conv.weight"])


def test_few_stills_get_more_epochs():
    assert [DetectorRecipe().long_enough(count).epochs for count in (40, 320, 4000)] == [100, 60, 15]


def test_the_papers_experiment_compares_both_models(stills, tmp_path):
    data = shutil.copytree(stills.train[0].path.parents[2], tmp_path / "data")
    for kind in ("images", "labels"):
        shutil.copytree(data / kind / "train", data / kind / "val")
    scores = compare_detectors([data], replace(RECIPE, epochs=1), tmp_path, print)
    assert list(scores) == ["YOLOv8n", "PDS-YOLO"]
    counts = [sum(map(sum, map(dict.values, one.confusion.values()))) for one in scores.values()]
    assert min(counts) >= sum(len(still.boxes) for still in stills.train) > 0
