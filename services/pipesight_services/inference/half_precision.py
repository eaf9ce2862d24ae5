"""A graph that computes in FP16. TensorRT 11 has no switch for it: the graph's own types decide."""

from collections.abc import Sequence

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from pipesight_services.inference.graphs import plain_model, set_nodes, tensor_types

# Means, norms and softmax are left out: their sums and variances can pass FP16's largest number.
_SAFE_OPERATORS = {
    *("Conv", "MatMul", "Add", "Mul", "Relu", "Clip", "Sigmoid", "HardSigmoid", "HardSwish"),
    *("MaxPool", "Resize", "Concat", "Split", "Slice", "Reshape", "Transpose", "Unsqueeze"),
}


def to_half_precision(graph: bytes) -> bytes:
    """From the first convolution to the last. Inputs, outputs and the boxes' coordinates keep their types."""
    model = plain_model(graph)
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    floats = {name for name, kind in tensor_types(model.graph).items() if kind.elem_type == TensorProto.FLOAT}
    floats |= {name for name, values in weights.items() if values.dtype == np.float32}
    too_large = {name for name in floats & weights.keys() if (abs(weights[name]) > np.finfo("f2").max).any()}
    trunk = _between_convolutions(model.graph.node)
    nodes: list[NodeProto] = []
    halved: set[str] = set()

    def half_of(name: str) -> str:
        if name not in halved and name in weights:
            model.graph.initializer.append(numpy_helper.from_array(weights[name].astype("f2"), _half(name)))
        elif name not in halved:
            nodes.append(helper.make_node("Cast", [name], [_half(name)], to=TensorProto.FLOAT16))
        halved.add(name)
        return _half(name)

    for node in model.graph.node:
        outputs = list(node.output)
        safe = node.op_type in _SAFE_OPERATORS and too_large.isdisjoint(node.input)
        if not (safe and outputs[0] in trunk and floats.issuperset(outputs)):
            nodes.append(node)
            continue
        data = node.input[:1] if node.op_type == "Resize" else node.input[:]  # Scales are always float32.
        node.input[: len(data)] = [half_of(name) if name in floats else name for name in data]
        node.output[:] = map(_half, outputs)
        halved.update(outputs)
        nodes += [node, *(helper.make_node("Cast", [_half(n)], [n], to=TensorProto.FLOAT) for n in outputs)]

    used = {name for node in nodes for name in node.input} | {port.name for port in model.graph.output}
    set_nodes(model.graph, (node for node in nodes if not used.isdisjoint(node.output)))
    return bytes(model.SerializeToString())


def _half(name: str) -> str:
    return f"{name}.fp16"


def _between_convolutions(nodes: Sequence[NodeProto]) -> set[str]:
    """The tensors that a convolution makes, or that come from one and lead to one."""
    after: set[str] = set()
    for node in nodes:
        if node.op_type == "Conv" or not after.isdisjoint(node.input):
            after.update(node.output)
    before: set[str] = set()
    for node in reversed(nodes):
        if node.op_type == "Conv" or not before.isdisjoint(node.output):
            before.update(node.input, node.output)
    return after & before
