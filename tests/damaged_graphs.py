"""Real graphs with the faults that a bad engine has."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from pipesight_services.inference.bundle import Bundle, sha256


def edited_output(graph, output, operator, operand, **attributes):
    model = onnx.load_from_string(graph)
    for node in model.graph.node:
        for names in (node.input, node.output):
            names[:] = ["sound" if name == output else name for name in names]
    model.graph.initializer.append(numpy_helper.from_array(operand, "damage"))
    model.graph.node.append(helper.make_node(operator, ["sound", "damage"], [output], **attributes))
    return model.SerializeToString()


def scaled_output(graph, output, factor):
    return edited_output(graph, output, "Mul", np.array(factor, np.float32))


def with_dead_layer(graph):
    """The first layer with weights gives zeros, so the outputs are plausible and ignore the input."""
    model = onnx.load_from_string(graph)
    index = next(i for i, node in enumerate(model.graph.node) if node.op_type in ("Conv", "MatMul"))
    node = model.graph.node[index]
    output, node.output[0] = node.output[0], "alive"
    model.graph.node.insert(index + 1, helper.make_node("Sub", ["alive", "alive"], [output]))
    return model.SerializeToString()


def with_graph(bundle, folder, network, graph):
    """A bundle whose hashes are right, and whose self-test is that of the graph that `graph` replaces."""
    file = f"{network}.onnx"
    (folder / file).write_bytes(graph)
    ((kind, part),) = ((kind, part) for kind, part in bundle.manifest.parts().items() if file in part.files)
    part = part.model_copy(update={"files": {file: sha256(graph)}})
    return Bundle(folder, bundle.manifest.model_copy(update={kind: part}))
