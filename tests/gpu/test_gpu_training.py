import pytest
import torch
from typer.testing import CliRunner

from pipesight_cli.app import app
from pipesight_models.pds_yolo.model import PdsYolo
from pipesight_models.pds_yolo.train import DetectorRecipe, train_detector
from pipesight_models.simulation import SurveySettings, write_stills, write_surveys
from pipesight_models.stills.dataset import read_stills
from pipesight_services.inference.bundle import Bundle

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stills")
    write_stills(folder, 16, 0, SurveySettings())
    return folder


@pytest.fixture(scope="module")
def surveys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surveys")
    write_surveys(folder, 4, 900_500, SurveySettings(60, 320, 240, 1, labels=("rupture", "lateral")))
    return folder


def train(out, part, *arguments):
    before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    result = CliRunner().invoke(app, ["train", part, *map(str, arguments), "--epochs=1", f"--out={out}"])
    assert result.exit_code == 0, (result.output, result.exception)
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > before
    return getattr(Bundle.open(out / "bundle"), part)


def test_the_loss_of_pds_yolo_falls(stills, tmp_path):
    stills, lines = read_stills([stills]), []
    recipe = DetectorRecipe(epochs=15, batch_size=8, warmup_steps=4)
    train_detector(PdsYolo(stills.labels, recipe.changes), stills, recipe, tmp_path / "run", {}, lines.append)
    losses = [float(line.split()[-1]) for line in lines]
    assert torch.cuda.max_memory_allocated() > 0
    assert losses[-1] < losses[0]


def test_the_detector_learns_from_a_teacher(stills, tmp_path):
    starter = Bundle.open()
    assert train(tmp_path, "detector", stills, "--teacher", starter.folder).files != starter.detector.files


def test_the_features_train(stills, tmp_path):
    assert train(tmp_path, "features", stills).files != Bundle.open().features.files


@pytest.mark.parametrize("start", [[], ["--from-scratch"]], ids=["continued", "from scratch"])
def test_the_localizer_trains(surveys, tmp_path, start):
    part = train(tmp_path, "localizer", surveys, "--log", surveys / "log.csv", *start)
    assert part.measured_on.endswith("held out of training")
