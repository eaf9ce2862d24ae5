"""What the rewritings of a bundle's ONNX graphs share."""

from collections.abc import Iterable

import onnx
from onnx import numpy_helper


def plain_model(graph: bytes) -> onnx.ModelProto:
    """With the weights in the type that they are used in, and every tensor's type and shape noted."""
    model = onnx.load_from_string(graph)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes = []
    for node in model.graph.node:
        if node.op_type == "Cast" and node.input[0] in stored:
            dtype = onnx.helper.tensor_dtype_to_np_dtype(onnx.helper.get_node_attr_value(node, "to"))
            values = numpy_helper.to_array(stored[node.input[0]]).astype(dtype)
            model.graph.initializer.append(numpy_helper.from_array(values, node.output[0]))
        else:
            nodes.append(node)
    set_nodes(model.graph, nodes)
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def set_nodes(graph: onnx.GraphProto, nodes: Iterable[onnx.NodeProto]) -> None:
    """Drops the weights that they do not use, and the notes on types, which may no longer hold."""
    nodes = list(nodes)
    used = {name for node in nodes for name in node.input}
    weights = [tensor for tensor in graph.initializer if tensor.name in used]
    for field in ("node", "initializer", "value_info"):
        graph.ClearField(field)
    graph.node.extend(nodes)
    graph.initializer.extend(weights)


def tensor_types(graph: onnx.GraphProto) -> dict[str, onnx.TypeProto.Tensor]:
    return {note.name: note.type.tensor_type for note in (*graph.input, *graph.value_info, *graph.output)}
