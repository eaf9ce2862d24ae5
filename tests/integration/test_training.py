"""The training commands, chained as the manual chains them, on simulated data."""

from pathlib import Path

from typer.testing import CliRunner

from pipesight_cli.app import app
from pipesight_services.inference.bundle import Bundle


def pipesight(line, code=0):
    result = CliRunner().invoke(app, line.split())
    assert result.exit_code == code, result.output
    return result.output


def test_training_continues_from_the_starter_bundle_to_one_that_analyses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipesight("simulate stills --stills 8")
    pipesight(
        "simulate surveys --count 3 --seed 900010 --duration 30 --size 320x240 --fps 3 --defects rupture"
    )
    Path("surveys/empty.mpg").touch()

    pipesight("train detector stills --epochs 1 --batch-size 4 --terms ours")
    assert "other starting weights" in pipesight("train detector stills --from-scratch", code=1)
    pipesight("train features stills --epochs 1")
    assert "other features" in pipesight("analyze surveys --bundle runs/features/bundle", code=1)
    output = pipesight(
        "train localizer surveys --log surveys/log.csv --epochs 1 --bundle runs/features/bundle"
    )
    assert "empty.mpg is left out" in output
    pipesight("bundle export mine --detector runs/detector/bundle --localizer runs/localizer/bundle")

    starter, mine = Bundle.open(), Bundle.open(Path("mine"))
    assert mine.detector.epochs == starter.detector.epochs + 1
    assert mine.detector.trained_on[:-1] == starter.detector.trained_on
    assert mine.detector.trained_on[-1].terms == "ours"
    for name in ("detector.onnx", "static.onnx", "localizer.onnx"):
        assert mine.read(name) != starter.read(name)
    assert f"Bundle mine ({mine.id})" in pipesight("analyze surveys/survey-900010.mp4 --bundle mine")
