"""Callers without the secret, with other models or with malformed arrays."""

import grpc
import numpy as np
import pytest
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from model_services.processes import SECRET, health
from model_services.samples import pictures, with_other_detector, with_settings
from pipesight.channel import bearer, open_channel
from pipesight.v1 import tensor_pb2
from pipesight.v1.detector_pb2 import DetectBoxesRequest
from pipesight.v1.detector_pb2_grpc import DetectorServiceStub
from pipesight.v1.features_pb2 import ExtractFeaturesRequest, VideoStep
from pipesight.v1.features_pb2_grpc import FeaturesServiceStub
from pipesight.v1.localizer_pb2 import LocateIntervalsRequest
from pipesight.v1.localizer_pb2_grpc import LocalizerServiceStub
from pipesight_services.detector.remote import RemoteDetector
from pipesight_services.errors import BundleError, SettingsError, TokenError
from pipesight_services.features.extractor import LocalFeatureExtractor
from pipesight_services.features.messages import rows_message
from pipesight_services.model_services.agreement import models_id
from pipesight_services.model_services.tensors import picture_message, tensor_message

STAGES = ("features", "localizer", "detector")


@pytest.fixture(scope="module")
def rows(bundle, backend):
    return next(LocalFeatureExtractor(bundle.features, backend).extract(pictures(2)))


@pytest.fixture
def requests(bundle, rows):
    """A good request for each stage."""
    picture = pictures(1)[0]
    return {
        "features": ExtractFeaturesRequest(
            models_id=models_id(bundle.features),
            steps=[VideoStep(picture=picture_message(picture, bundle.features.input_size))],
        ),
        "localizer": LocateIntervalsRequest(models_id=models_id(bundle.localizer), rows=rows_message(rows)),
        "detector": DetectBoxesRequest(
            models_id=models_id(bundle.detector),
            pictures=[picture_message(picture, bundle.detector.input_size)],
            confidence=0.5,
        ),
    }


@pytest.fixture
def send(addresses):
    """The status and its message."""

    def send(stage, request, secret=SECRET):
        with open_channel(addresses[stage]) as channel:
            try:
                if stage == "detector":
                    DetectorServiceStub(channel).DetectBoxes(request, metadata=bearer(secret))
                else:
                    features, localizer = FeaturesServiceStub(channel), LocalizerServiceStub(channel)
                    method = features.ExtractFeatures if stage == "features" else localizer.LocateIntervals
                    assert len(list(method(iter([request]), metadata=bearer(secret)))) == 2
            except grpc.RpcError as error:
                return error.code().name, error.details()
        return "OK", ""

    return send


@pytest.mark.parametrize("stage", STAGES)
def test_only_health_needs_no_secret(addresses, requests, send, stage):
    assert send(stage, requests[stage]) == ("OK", "")
    for secret in (None, "wrong", SECRET[:-1], SECRET + "s"):
        assert send(stage, requests[stage], secret)[0] == "UNAUTHENTICATED"
    assert health(addresses[stage], f"pipesight.v1.{stage.title()}Service") == "SERVING"
    with open_channel(addresses[stage]) as channel, pytest.raises(grpc.RpcError) as refusal:
        next(
            reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo(
                iter([reflection_pb2.ServerReflectionRequest(list_services="")])
            )
        )
    assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_a_client_names_the_service_that_refused_its_secret(bundle, addresses):
    with pytest.raises(TokenError, match=f"detector service at {addresses['detector']}: .* secret"):
        RemoteDetector(bundle.detector, addresses["detector"], "wrong").detect(pictures(1), 0.5)


@pytest.mark.parametrize(
    ("address", "secret", "message"),
    [
        ("127.0.0.1:1", None, "PIPESIGHT_SERVICE_SECRET"),
        ("127.0.0.1:1", "read from a file\n", "printable ASCII"),
        ("127.0.0.1", SECRET, "HOST:PORT"),
    ],
)
def test_a_client_refuses_bad_settings_at_once(bundle, address, secret, message):
    with pytest.raises(SettingsError, match=message):
        RemoteDetector(bundle.detector, address, secret)


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("expected", ["", "0123456789ab"])
def test_other_models_are_refused(bundle, requests, send, stage, expected):
    requests[stage].models_id = expected
    code, message = send(stage, requests[stage])
    assert code == "FAILED_PRECONDITION"
    assert f"it runs the models {models_id(getattr(bundle, stage))}" in message


def test_weights_and_settings_must_agree_but_provenance_need_not(bundle, addresses, tmp_path):
    def detect(bundle):
        return RemoteDetector(bundle.detector, addresses["detector"], SECRET).detect(pictures(1), 0.5)

    for other in (
        with_other_detector(bundle, tmp_path),
        with_settings(bundle, "detector", calibration=(0.5, 0.1)),
    ):
        with pytest.raises(BundleError, match="start both with the same --bundle"):
            detect(other)
    assert len(detect(with_settings(bundle, "detector", measured_on="other stills"))) == 1


def _first_bytes(tensor, data):
    tensor.data = data + tensor.data[len(data) :]


def _replace(tensor, shape, dtype="float32"):
    tensor.CopyFrom(tensor_message(np.zeros(shape, dtype), dtype))


MALFORMED = [
    ("features", lambda r: r.steps[0].ClearField("picture"), "first step of a video must have a picture"),
    ("features", lambda r: r.steps[0].picture.ClearField("data"), "picture has 0 bytes"),
    ("features", lambda r: _replace(r.steps[0].picture, (8, 8, 3), "uint8"), "not [8, 8, 3]"),
    ("features", lambda r: r.steps.extend([VideoStep()] * 64), "64 steps, not 65"),
    ("localizer", lambda r: r.ClearField("rows"), "fresh must hold bool"),
    ("localizer", lambda r: _replace(r.rows.static, (2, 7)), "static must have the shape [2, "),
    ("localizer", lambda r: _replace(r.rows.motion, (2,)), "motion must have the shape [2, "),
    ("localizer", lambda r: _replace(r.rows.fresh, (3,), "bool"), "must have the shape [3, "),
    ("localizer", lambda r: _first_bytes(r.rows.dynamic, np.float32("nan").tobytes()), "NaN or infinite"),
    ("localizer", lambda r: _first_bytes(r.rows.fresh, b"\x02"), "neither 0 nor 1"),
    ("localizer", lambda r: r.rows.fresh.shape.__setitem__(0, 2**32 - 1), "its shape needs 4294967295"),
    ("detector", lambda r: setattr(r.pictures[0], "element_type", tensor_pb2.ELEMENT_TYPE_INT64), "uint8"),
    ("detector", lambda r: r.pictures[0].shape.append(1), "pictures must have the shape"),
    ("detector", lambda r: r.pictures.extend([r.pictures[0]] * 16), "16 pictures, not 17"),
    ("detector", lambda r: setattr(r, "confidence", float("nan")), "from 0 to 1, not nan"),
]


@pytest.mark.parametrize(("stage", "damage", "cause"), MALFORMED, ids=[case[2] for case in MALFORMED])
def test_a_malformed_request_is_an_invalid_argument(requests, send, stage, damage, cause):
    damage(requests[stage])
    code, message = send(stage, requests[stage])
    assert code == "INVALID_ARGUMENT"
    assert cause in message


@pytest.mark.parametrize(("count", "code"), [(0, "OK"), (256, "OK"), (257, "INVALID_ARGUMENT")])
def test_the_rows_of_a_request_are_limited(requests, send, rows, count, code):
    requests["localizer"].rows.CopyFrom(rows_message(rows[np.zeros(count, int)]))
    assert send("localizer", requests["localizer"])[0] == code
