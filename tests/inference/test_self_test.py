import json
import math

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from typer.testing import CliRunner

from damaged_graphs import edited_output, scaled_output, with_dead_layer, with_graph
from pipesight_cli.app import app
from pipesight_models.export.assemble import packed_parts, write_bundle
from pipesight_services.errors import BundleError
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle, sha256
from pipesight_services.inference.choices import BackendName
from pipesight_services.inference.graphs import plain_model
from pipesight_services.inference.manifest import Probe, SelfTest
from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeNetwork
from pipesight_services.inference.probes import probe_input
from pipesight_services.inference.self_test import errors, find_fault, probe_inputs

BUNDLE = Bundle.open()
DETECTOR = BUNDLE.read("detector.onnx")
OUTPUTS = [(network, name) for network in BUNDLE.networks() for name in BUNDLE.self_test(network).shapes]


def fault_of(network, graph, bundle=BUNDLE):
    return find_fault(bundle.self_test(network), OnnxRuntimeNetwork(graph).run)


def with_detector(folder, graph, **changes):
    part = BUNDLE.detector.model_copy(update=changes)
    return write_bundle(folder, "own", {"detector": (part, {"detector.onnx": graph})})


@pytest.mark.parametrize(
    ("probe", "digest"),
    [
        (Probe(dtype="uint8", shape=(256, 320, 3)), "14427e53bf99"),
        (Probe(dtype="float32", shape=(112, 112, 3)), "93797735bd65"),
        (Probe(dtype="float32", shape=(16, 3, 256)), "449315b3dc80"),
    ],
)
def test_the_inputs_never_change_because_every_bundle_depends_on_them(probe, digest):
    assert sha256(probe_input(probe, 5).tobytes())[:12] == digest


@pytest.mark.parametrize("backend", [BackendName.ONNXRUNTIME, BackendName.OPENVINO])
@pytest.mark.parametrize("network", BUNDLE.networks())
def test_sound_networks_pass_with_room_to_spare(backend, network):
    test = BUNDLE.self_test(network)
    outputs = open_backend(BUNDLE, backend).load(network).run(probe_inputs(test))
    assert max(errors(test, outputs).values()) < (0.01 if backend is BackendName.ONNXRUNTIME else 0.6)


def test_an_int8_detector_passes(tmp_path):
    test = BUNDLE.self_test("detector")
    others = (probe_inputs(test.model_copy(update={"seed": seed})) for seed in range(100, 108))

    class Pictures(quantization.CalibrationDataReader):
        def get_next(self):
            return next(others, None)

    model = plain_model(DETECTOR)
    # Plain INT8 in a MobileNet's depthwise layers does lose boxes, and fails.
    dense = {w.name for w in model.graph.initializer if w.dims[2:] == [3, 3] and w.dims[1] >= 16}
    layers = [node.name for node in model.graph.node if node.op_type == "Conv" and node.input[1] in dense]
    quantization.quantize_static(
        model, tmp_path / "int8.onnx", Pictures(), nodes_to_quantize=layers, per_channel=True
    )
    assert any(node.op_type == "QuantizeLinear" for node in onnx.load(tmp_path / "int8.onnx").graph.node)
    assert fault_of("detector", (tmp_path / "int8.onnx").read_bytes()) is None


@pytest.mark.parametrize(("network", "output"), OUTPUTS)
def test_zeros_nan_and_the_best_constant_fail_in_any_output(network, output):
    test = BUNDLE.self_test(network)
    sound = OnnxRuntimeNetwork(BUNDLE.read(f"{network}.onnx")).run(probe_inputs(test))
    one_nan = sound[output].copy()
    one_nan.flat[-1] = math.nan
    constants = [np.full_like(sound[output], value) for value in (0, np.median(sound[output]))]
    for damaged in (*constants, one_nan, sound[output][:, :0]):
        assert find_fault(test, lambda _, damaged=damaged: sound | {output: damaged})


@pytest.mark.parametrize("network", BUNDLE.networks())
def test_a_network_with_a_dead_layer_fails(network):
    assert fault_of(network, with_dead_layer(BUNDLE.read(f"{network}.onnx")))


@pytest.mark.parametrize(
    ("output", "operator", "operand", "attributes", "cause"),
    [
        ("scores", "Mul", np.float32(0), {}, "best score"),
        ("scores", "Mul", np.float32(0.3), {}, "best score"),
        ("scores", "Mul", np.float32(math.nan), {}, "NaN"),
        ("corners", "Gather", np.array([0, 1, 0, 1]), {"axis": 2}, "box"),  # Boxes with no area.
        ("scores", "Gather", np.roll(range(len(BUNDLE.detector.labels)), 1), {"axis": 2}, "score"),
    ],
)
def test_a_detector_that_loses_its_boxes_fails(output, operator, operand, attributes, cause):
    graph = edited_output(DETECTOR, output, operator, np.asarray(operand), **attributes)
    assert cause in fault_of("detector", graph)


@pytest.mark.parametrize("backend", [BackendName.ONNXRUNTIME, BackendName.OPENVINO])
def test_a_backend_does_not_hand_out_a_network_that_fails(backend, tmp_path):
    damaged = with_graph(BUNDLE, tmp_path, "detector", with_dead_layer(DETECTOR))
    with pytest.raises(BundleError, match="the detector network failed its self-test"):
        open_backend(damaged, backend).load("detector")


def test_a_detector_of_other_classes_and_low_scores_gets_a_test_that_can_fail(tmp_path):
    model = onnx.load_from_string(
        edited_output(DETECTOR, "scores", "MatMul", np.eye(len(BUNDLE.detector.labels), 2, dtype="f") / 200)
    )
    model.graph.output[1].type.tensor_type.shape.dim[2].dim_value = 2
    graph = model.SerializeToString()
    bundle = Bundle.open(with_detector(tmp_path, graph, labels=["roots", "grease"]).folder)
    assert bundle.self_test("detector").best_box.score < 0.01
    open_backend(bundle).load("detector")
    assert fault_of("detector", with_dead_layer(graph), bundle)


def test_a_network_that_gives_nan_is_not_written(tmp_path):
    with pytest.raises(BundleError, match="gives NaN"):
        with_detector(tmp_path / "bundle", scaled_output(DETECTOR, "scores", math.nan))
    assert not (tmp_path / "bundle").exists()


def test_a_bundle_without_self_tests_is_refused_until_it_is_exported(tmp_path):
    old = write_bundle(tmp_path / "old", "starter", packed_parts(BUNDLE)).folder
    manifest = json.loads((old / "manifest.json").read_text())
    del manifest["self_tests"]
    (old / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(BundleError, match=r"no self-test .* `pipesight bundle export`"):
        open_backend(Bundle.open(old), BackendName.ONNXRUNTIME).load("refiner")
    CliRunner().invoke(app, ["bundle", "export", str(tmp_path / "starter"), "--bundle", str(old)])
    new = Bundle.open(tmp_path / "starter")
    open_backend(new, BackendName.ONNXRUNTIME).load("refiner")
    assert new.id == BUNDLE.id


def test_an_output_of_exact_zeros_allows_rounding_and_no_more():
    test = SelfTest(seed=0, inputs={}, shapes={"shifts": (2,)}, readings={"shifts": "0 0"})
    assert find_fault(test, lambda _: {"shifts": np.full((1, 2), 5e-8)}) is None
    assert "shifts" in find_fault(test, lambda _: {"shifts": np.full((1, 2), 1e-3)})
