"""Inputs for the model services' tests, and what it means for two results to be the same."""

import cv2
import numpy as np
import onnx
import pytest

from pipesight_models.export.assemble import packed_parts, write_bundle
from pipesight_models.simulation import SurveySettings, write_survey
from pipesight_services.converters import bundle_message, inspection_message
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.inference.bundle import Bundle


def simulate_survey(folder):
    path = folder / "survey.mp4"
    labels = ("rupture", "lateral", "obstacle")
    write_survey(path, 0, SurveySettings(duration=40, width=320, height=240, fps=3, labels=labels))
    return path


def pictures(count, seed=0):
    """Blotches, each unlike the last."""
    blotches = np.random.default_rng(seed).integers(0, 256, (count, 6, 8, 3), dtype=np.uint8)
    return [cv2.resize(one, (160, 120), interpolation=cv2.INTER_CUBIC) for one in blotches]


def with_settings(bundle, stage, **settings):
    part = getattr(bundle, stage).model_copy(update=settings)
    return Bundle(bundle.folder, bundle.manifest.model_copy(update={stage: part}))


def with_other_detector(bundle, folder):
    """A copy whose detector has the same inputs and outputs, and another hash."""
    parts = packed_parts(bundle)
    part, files = parts["detector"]
    graph = onnx.load_from_string(files["detector.onnx"])
    graph.doc_string = "trained again"
    parts["detector"] = (part, {**files, "detector.onnx": graph.SerializeToString()})
    return write_bundle(folder, "other", parts)


def inspection(pipeline, video, progress=lambda done, total: None):
    return inspection_message(video, pipeline.analyze(video, progress), bundle_message(Bundle.open()))


def assert_same_findings(found, expected):
    assert expected.findings
    assert [one.label for one in found.findings] == [one.label for one in expected.findings]
    for one, other in zip(found.findings, expected.findings, strict=True):
        assert one.confidence == pytest.approx(other.confidence, abs=0.02)
        for field in ("start", "end", "key_time"):
            apart = getattr(one, field).ToMilliseconds() - getattr(other, field).ToMilliseconds()
            assert abs(apart) <= 1000 / STEPS_PER_SECOND + 1
