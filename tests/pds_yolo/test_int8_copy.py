from dataclasses import replace

import numpy as np
import onnx
import pytest

from pipesight_models.pds_yolo import int8_copy as module
from pipesight_models.pds_yolo.int8_copy import int8_copy
from pipesight_models.simulation import SurveySettings, write_stills
from pipesight_models.stills.batches import plain_batches
from pipesight_models.stills.dataset import read_stills
from pipesight_services.inference import openvino_backend
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName, Precision

STARTER = Bundle.open()
GRAPH, COPY = STARTER.read("detector.onnx"), STARTER.read("detector.int8.onnx")


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    write_stills(folder := tmp_path_factory.mktemp("stills"), 12, 900_600, SurveySettings())
    found = read_stills([folder])
    return replace(found, val=found.train)


def scores(network, stills):
    return network.run({"images": next(plain_batches(stills.val, STARTER.detector.input_size, 12))})["scores"]


def measured(map50):
    return STARTER.detector.model_copy(update={"accuracy": {"map50": map50}})


def test_the_copy_computes_in_int8_and_answers_as_the_original(stills):
    (copy,) = int8_copy(GRAPH, measured(0.1), stills, pytest.fail).values()
    assert sum(node.op_type == "QuantizeLinear" for node in onnx.load_from_string(copy).graph.node) > 30
    found, wanted = (scores(openvino_backend.exact_network(graph), stills) for graph in (copy, GRAPH))
    assert wanted.max() > 0.5
    assert 0 < np.abs(found - wanted).max() < 0.15


def test_a_copy_that_loses_accuracy_is_left_out(stills, monkeypatch):
    monkeypatch.setattr(module, "to_int8", lambda *_: COPY)
    said = []
    assert int8_copy(GRAPH, measured(1.01), stills, said.append) == {}
    assert "of mAP50" in said[0]


def test_a_copy_that_fails_the_self_test_is_left_out(stills, monkeypatch):
    model = onnx.load_from_string(COPY)
    for kernel in model.graph.initializer:
        if kernel.data_type == onnx.TensorProto.INT8 and len(kernel.dims) == 4:
            kernel.raw_data = bytes(len(kernel.raw_data))
    monkeypatch.setattr(module, "to_int8", lambda *_: model.SerializeToString())
    said = []
    assert int8_copy(GRAPH, measured(0.001), stills, said.append) == {}
    assert "times what is allowed" in said[0]


def test_an_unmeasured_detector_gets_no_copy(stills):
    assert int8_copy(GRAPH, STARTER.detector.model_copy(update={"accuracy": {}}), stills, pytest.fail) == {}


@pytest.mark.parametrize(
    ("preferred", "precision", "in_int8"),
    [(True, Precision.FASTEST, True), (True, Precision.FLOAT32, False), (False, Precision.FASTEST, False)],
)
def test_the_copy_serves_only_where_it_is_the_fastest(stills, monkeypatch, preferred, precision, in_int8):
    monkeypatch.setattr(openvino_backend, "prefers_int8", lambda: preferred)
    served = scores(open_backend(STARTER, BackendName.OPENVINO, precision).load("detector"), stills)
    assert np.allclose(served, scores(openvino_backend.exact_network(COPY), stills), atol=1e-5) == in_int8
