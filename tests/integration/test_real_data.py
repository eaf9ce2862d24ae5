"""The starter bundle on real footage and stills, and the metric on public fixtures."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from pipesight_cli.app import app
from pipesight_services.inference.bundle import Bundle
from pipesight_services.localizer.spans import span_iou


def run_json(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_the_clay_run(pipeline, real_data):
    truth = json.loads((real_data / "footage/clay-run.json").read_text())
    analysis = pipeline.analyze(real_data / "footage/clay-run.mp4")
    spans = np.array([(one.best.start, one.best.end) for one in analysis.findings])
    observed = np.array([(one["start_s"], one["end_s"]) for one in truth["observations"]])
    found = span_iou(observed, spans).max(axis=1) >= 0.3
    assert found.sum() >= 3
    assert found[["lateral" in one["what"] for one in truth["observations"]]].all()

    plain = np.array(truth["plain_pipe_s"])
    flagged = np.minimum(spans[:, 1:], plain[:, 1]) - np.maximum(spans[:, :1], plain[:, 0])
    assert flagged.clip(min=0).sum() <= 0.15 * np.diff(plain).sum()
    assert analysis.coverage.seen_fraction >= 0.85


def test_the_served_detector_scores_what_its_manifest_says(real_data):
    scores = run_json("evaluate", "detector", real_data / "defects")
    assert scores["map50"] == pytest.approx(Bundle.open().detector.accuracy["map50"], abs=0.01)


def test_interval_metric_reproduces_the_published_value(real_data):
    folder = real_data / "interval-metric"
    scores = run_json("evaluate", "intervals", folder / "truth.json", folder / "predictions.json")
    assert scores["mean_ap"] == pytest.approx(0.6177579365, abs=1e-9)
