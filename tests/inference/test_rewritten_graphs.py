"""The FP16 graphs and the Jetson Nano's, against the originals under ONNX Runtime."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

from damaged_graphs import edited_output
from pipesight_models.export.nano import to_nano_graph
from pipesight_services.errors import BundleError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.graphs import tensor_types
from pipesight_services.inference.half_precision import to_half_precision
from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeNetwork
from pipesight_services.inference.probes import probe_input

BUNDLE = Bundle.open()
# Between them, these hold PDS-YOLO's context blocks, hard-swish and squeeze-and-excite.
PICTURE_NETWORKS = ["detector", "static", "dynamic"]


def outputs_of(network, graph):
    probes = BUNDLE.self_test(network).inputs
    batch = {
        name: np.concatenate([probe_input(one, seed) for seed in range(3)]) for name, one in probes.items()
    }
    return OnnxRuntimeNetwork(graph).run(batch)


def assert_agree(network, rewritten, share):
    expected, found = outputs_of(network, BUNDLE.read(f"{network}.onnx")), outputs_of(network, rewritten)
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        np.testing.assert_allclose(found[name], array, atol=share * abs(array).max(), strict=True)


@pytest.mark.parametrize("network", PICTURE_NETWORKS)
def test_the_fp16_graph_convolves_in_fp16_and_agrees(network):
    graph = to_half_precision(BUNDLE.read(f"{network}.onnx"))
    onnx.checker.check_model(graph, full_check=True)
    typed = onnx.shape_inference.infer_shapes(onnx.load_from_string(graph)).graph
    types = tensor_types(typed)

    def computed_in(*operators):
        return {types[node.output[0]].elem_type for node in typed.node if node.op_type in operators}

    assert computed_in("Conv") == {TensorProto.FLOAT16}
    assert computed_in("ReduceMean", "Softmax", "Div") == {TensorProto.FLOAT}
    assert_agree(network, graph, 0.02)


def test_a_weight_too_large_for_fp16_keeps_its_layer_in_float32():
    model = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["": 18]>
        large (float[N, 1, 1, 1] x) => (float[N, 1, 1, 1] y) { y = Conv(x, w) }"""
    )
    model.graph.initializer.append(numpy_helper.from_array(np.full((1, 1, 1, 1), 1e5, "f"), "w"))
    network = OnnxRuntimeNetwork(to_half_precision(model.SerializeToString()))
    assert network.run({"x": np.ones((1, 1, 1, 1), "f")})["y"].item() == 1e5


@pytest.mark.parametrize("network", PICTURE_NETWORKS)
def test_the_nano_graph_holds_only_what_tensorrt_8_2_takes_and_agrees(network):
    graph = to_nano_graph(BUNDLE.read(f"{network}.onnx"))
    model = onnx.load_from_string(graph)
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    assert [(opset.domain, opset.version) for opset in model.opset_import] == [("", 13)]
    assert [port.type.tensor_type.elem_type for port in model.graph.input] == [TensorProto.FLOAT]
    assert {tensor.data_type for tensor in weights.values()} <= {TensorProto.FLOAT, TensorProto.INT64}
    assert {len(weights[node.input[1]].dims) for node in model.graph.node if node.op_type == "Conv"} == {4}
    assert_agree(network, graph, 1e-4)


def test_the_nano_graph_takes_part_of_a_shape_and_an_uneven_split():
    model = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["": 18]>
        parts (float[N, 5] x) => (float[N, 3] a, float[N, 2] b, int64[1] n) {
            a, b = Split<axis = -1, num_outputs = 2>(x)
            n = Shape<start = 0, end = 1>(x)
        }"""
    )
    outputs = OnnxRuntimeNetwork(to_nano_graph(model.SerializeToString())).run({"x": np.arange(5)[None]})
    assert [array.tolist() for array in outputs.values()] == [[[0, 1, 2]], [[3, 4]], [1]]


def test_an_operator_that_the_nano_lacks_is_named():
    scale = np.ones(4, "f")
    with pytest.raises(BundleError, match="Jetson Nano: it uses LayerNormalization"):
        to_nano_graph(edited_output(BUNDLE.read("detector.onnx"), "corners", "LayerNormalization", scale))
