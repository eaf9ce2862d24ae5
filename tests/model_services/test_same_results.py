"""A remote stage gives exactly what the local one gives."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from model_services.processes import SECRET
from model_services.samples import inspection, pictures, with_settings
from pipesight.v1.features_pb2 import ExtractFeaturesRequest
from pipesight_services.detector.detector import LocalDetector
from pipesight_services.detector.remote import RemoteDetector
from pipesight_services.features.extractor import LocalFeatureExtractor
from pipesight_services.features.remote import RemoteFeatureExtractor
from pipesight_services.features.rows import FeatureRows
from pipesight_services.features.servicer import FeaturesServicer
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.inspection.pipeline import Pipeline
from pipesight_services.inspection.topology import RemoteServices, open_pipeline
from pipesight_services.localizer.localizer import LocalLocalizer
from pipesight_services.localizer.remote import RemoteLocalizer


def assert_same_arrays(found, expected):
    for name, array in vars(expected).items():
        np.testing.assert_array_equal(getattr(found, name), array, strict=True)


def test_a_survey_gives_the_same_inspection(bundle, backend, short_survey, addresses, serve):
    # A short window makes the localizer answer while features are still streaming.
    short = with_settings(bundle, "localizer", window=32)
    remote = RemoteServices(**addresses | {"localizer": serve("localizer", short)}, secret=SECRET)
    expected = inspection(Pipeline.local(short, backend), short_survey)
    assert expected.findings
    assert (
        inspection(open_pipeline(short, BackendName.AUTO, Precision.FASTEST, remote), short_survey)
        == expected
    )


def test_a_stage_without_an_address_runs_locally(bundle, addresses):
    remote = RemoteServices(localizer=addresses["localizer"], secret=SECRET)
    pipeline = open_pipeline(bundle, BackendName.ONNXRUNTIME, Precision.FLOAT32, remote)
    stages = (pipeline.extractor, pipeline.localizer, pipeline.detector)
    assert tuple(map(type, stages)) == (LocalFeatureExtractor, RemoteLocalizer, LocalDetector)
    assert SECRET not in repr(remote)


def test_a_held_picture_travels_once(bundle, backend, serve, monkeypatch):
    received = ExtractFeaturesRequest()
    extract = FeaturesServicer.ExtractFeatures

    def noted(requests):
        for request in requests:
            received.MergeFrom(request)
            yield request

    monkeypatch.setattr(FeaturesServicer, "ExtractFeatures", lambda s, r, c: extract(s, noted(r), c))
    holds = [1, 40, 2, 18, 1]
    images = [picture.copy() for picture, steps in zip(pictures(5), holds, strict=True) for _ in range(steps)]

    found = list(RemoteFeatureExtractor(bundle.features, serve("features"), SECRET).extract(images))

    assert [n for n, step in enumerate(received.steps) if step.HasField("picture")] == [0, 1, 41, 43, 61]
    expected = list(LocalFeatureExtractor(bundle.features, backend).extract(images))
    assert_same_arrays(FeatureRows.join(found), FeatureRows.join(expected))


def test_a_chunk_longer_than_a_request_is_located(bundle, backend, addresses):
    rows = FeatureRows.join(list(LocalFeatureExtractor(bundle.features, backend).extract(pictures(8))))
    long = rows[np.arange(3 * bundle.localizer.window + 5) // 20 % len(rows)]

    found = list(RemoteLocalizer(bundle.localizer, addresses["localizer"], SECRET).locate([long]))

    expected = list(LocalLocalizer(bundle.localizer, backend).locate([long]))
    assert sum(len(stretch.scores) for stretch in found) == len(long)
    assert [(one.scores.tolist(), one.intervals) for one in found] == [
        (one.scores.tolist(), one.intervals) for one in expected
    ]


@pytest.mark.parametrize(("count", "confidence", "any_boxes"), [(17, 1e-4, True), (1, 1.0, False)])
def test_boxes_are_the_same(bundle, backend, addresses, count, confidence, any_boxes):
    images = pictures(count)
    found = RemoteDetector(bundle.detector, addresses["detector"], SECRET).detect(images, confidence)
    local = LocalDetector(bundle.detector, backend)
    expected = local.detect(images[:16], confidence) + local.detect(images[16:], confidence)
    assert any(map(len, expected)) == any_boxes
    for boxes, expected_boxes in zip(found, expected, strict=True):
        assert_same_arrays(boxes, expected_boxes)


def test_no_input_gives_no_output(bundle, addresses):
    remote = RemoteServices(**addresses, secret=SECRET)
    pipeline = open_pipeline(bundle, BackendName.AUTO, Precision.FASTEST, remote)
    assert list(pipeline.localizer.locate(pipeline.extractor.extract([]))) == []
    assert pipeline.detector.detect([], 0.5) == []


def test_threads_that_share_a_client_get_their_own_rows(bundle, backend, addresses):
    remote = RemoteFeatureExtractor(bundle.features, addresses["features"], SECRET)
    videos = [pictures(3, seed) for seed in range(4)]
    with ThreadPoolExecutor(len(videos)) as pool:
        found = list(pool.map(lambda images: next(remote.extract(images)), videos))
    for rows, images in zip(found, videos, strict=True):
        assert_same_arrays(rows, next(LocalFeatureExtractor(bundle.features, backend).extract(images)))
