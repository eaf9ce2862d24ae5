"""The starter bundle on real footage and stills, and the metric on public fixtures."""

import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from clips import frames_of, write_clip
from pipesight_cli.app import app
from pipesight_services.inference.bundle import Bundle
from pipesight_services.localizer.spans import span_iou


def run_json(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def grey(picture):
    return np.dstack([cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)] * 3)


def masked(picture):
    return cv2.rectangle(picture.copy(), (50, 320), (599, 459), (0, 0, 0), cv2.FILLED)


ALTERATIONS = {
    "as it is": None,
    "grey": grey,
    "blue": lambda picture: picture[..., ::-1].copy(),
    "masked": masked,
    "grey and masked": lambda picture: masked(grey(picture)),
    "blue and masked": lambda picture: masked(picture[..., ::-1]),
}


@pytest.mark.parametrize("alter", ALTERATIONS.values(), ids=ALTERATIONS)
def test_the_clay_run(pipeline, real_data, tmp_path, alter):
    truth = json.loads((real_data / "footage/clay-run.json").read_text())
    video = real_data / "footage/clay-run.mp4"
    if alter:
        video = write_clip(tmp_path / "altered.mp4", [alter(one) for one in frames_of(video)], 1)
    analysis = pipeline.analyze(video)
    spans = np.array([(one.best.start, one.best.end) for one in analysis.findings])
    overlaps = span_iou(np.array([(one["start_s"], one["end_s"]) for one in truth["observations"]]), spans)
    assert overlaps.max(axis=1).min() >= 0.3
    crack = analysis.findings[overlaps[0].argmax()].best
    assert crack.label == "rupture"
    assert crack.box is not None
    assert analysis.coverage.seen_fraction >= 0.85

    plain = np.array(truth["plain_pipe_s"])
    flagged = np.minimum(spans[:, 1:], plain[:, 1]) - np.maximum(spans[:, :1], plain[:, 0])
    assert flagged.clip(min=0).sum() <= 0.15 * np.diff(plain).sum()


def test_the_served_detector_scores_what_its_manifest_says(real_data):
    scores = run_json("evaluate", "detector", real_data / "defects")
    recorded = Bundle.open().detector.accuracy["map50"]
    assert recorded >= 0.6
    assert scores["map50"] == pytest.approx(recorded, abs=0.01)
    assert scores["sound_flagged"] <= 0.05
    assert scores["calibration_error"] < 0.1


def test_interval_metric_reproduces_the_published_value(real_data):
    folder = real_data / "interval-metric"
    scores = run_json("evaluate", "intervals", folder / "truth.json", folder / "predictions.json")
    assert scores["mean_ap"] == pytest.approx(0.6177579365, abs=1e-9)
