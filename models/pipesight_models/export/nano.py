"""The detector as TensorRT 8.2 takes it, which is the last that a Jetson Nano runs."""

from collections.abc import Iterator

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from pipesight_services.errors import BundleError
from pipesight_services.inference.graphs import plain_model, set_nodes, tensor_types

OPSET = 13
_IR_VERSION = 7
# Those of its parser's list that a convolutional detector can need.
OPERATORS = {
    *("Add", "AveragePool", "BatchNormalization", "Cast", "Clip", "Concat", "Constant", "Conv", "Div", "Erf"),
    *("Exp", "Expand", "Flatten", "Gather", "Gemm", "GlobalAveragePool", "HardSigmoid", "Identity"),
    *("LeakyRelu", "Log", "MatMul", "Max", "MaxPool", "Min", "Mul", "Neg", "Pad", "Pow", "ReduceMax"),
    *(
        "ReduceMean",
        "ReduceSum",
        "Relu",
        "Reshape",
        "Resize",
        "Shape",
        "Sigmoid",
        "Slice",
        "Softmax",
        "Split",
    ),
    *("Sqrt", "Squeeze", "Sub", "Tanh", "Transpose", "Unsqueeze"),
}
# Attributes of later opsets, and the value with which each changes nothing.
_LATER_ATTRIBUTES: dict[str, dict[str, object]] = {
    "AveragePool": {"dilations": [1, 1]},
    "BatchNormalization": {"training_mode": 0},
    "ReduceMax": {"noop_with_empty_axes": 0},
    "ReduceMean": {"noop_with_empty_axes": 0},
    "Resize": {"antialias": 0, "keep_aspect_ratio_policy": b"stretch"},
}


def to_nano_graph(graph: bytes) -> bytes:
    """Opset 13, with float32 pictures from 0 to 255. ONNX's own converter cannot go down this far."""
    model = plain_model(graph)
    lowering = _Lowering(model.graph)
    set_nodes(model.graph, [lowered for node in model.graph.node for lowered in lowering.lower(node)])
    for port in model.graph.input:
        port.type.tensor_type.elem_type = TensorProto.FLOAT
    model.ClearField("opset_import")
    model.opset_import.append(helper.make_opsetid("", OPSET))
    model.ir_version = _IR_VERSION
    if unknown := sorted({node.op_type for node in model.graph.node} - OPERATORS):
        raise BundleError(f"the detector cannot be written for a Jetson Nano: it uses {', '.join(unknown)}")
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        cause = str(error).partition("\n")[0]
        raise BundleError(f"the detector cannot be written for a Jetson Nano: {cause}") from error
    return bytes(model.SerializeToString())


class _Lowering:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph, self._types = graph, tensor_types(graph)
        self._weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

    def lower(self, node: NodeProto) -> Iterator[NodeProto]:
        kind, inputs, outputs = node.op_type, list(node.input), list(node.output)
        idle = _LATER_ATTRIBUTES.get(kind, {})
        stated = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        attributes = {name: value for name, value in stated.items() if idle.get(name) != value}
        inner = f"{outputs[0]}.inner"
        if kind == "HardSwish":
            yield helper.make_node("HardSigmoid", inputs, [inner], alpha=1 / 6, beta=0.5)
            kind, inputs = "Mul", [*inputs, inner]
        elif kind == "Reshape":
            attributes.pop("allowzero", None)  # No tensor of a detector is empty.
        elif kind in ("ReduceMax", "ReduceMean") and inputs[1:] and inputs[1] in self._weights:
            attributes["axes"] = self._weights[inputs.pop()].tolist()
        elif kind == "Split" and attributes.pop("num_outputs", None):
            sizes = [self._types[name].shape.dim[stated.get("axis", 0)].dim_value for name in outputs]
            inputs.append(self._constant(f"{inner}.sizes", sizes))
        elif kind == "Shape" and attributes:
            yield helper.make_node("Shape", inputs, [inner])
            bounds = {"start": attributes.pop("start", 0), "end": attributes.pop("end", 2**31 - 1)}
            kind, inputs = "Slice", [inner, *(self._constant(f"{inner}.{n}", [i]) for n, i in bounds.items())]
        elif kind == "Conv" and inputs[1] in self._weights and self._weights[inputs[1]].ndim == 3:
            # Its convolutions have two or three axes, so a row becomes a picture one pixel high.
            axis = self._constant(f"{inner}.axis", [2])
            kernel = self._constant(f"{inner}.kernel", self._weights[inputs[1]][:, :, None])
            for name in attributes.keys() & {"kernel_shape", "strides", "dilations"}:
                attributes[name] = [1, *attributes[name]]
            if pads := attributes.get("pads"):
                attributes["pads"] = [0, pads[0], 0, pads[1]]
            yield helper.make_node("Unsqueeze", [inputs[0], axis], [f"{inner}.row"])
            yield helper.make_node("Conv", [f"{inner}.row", kernel, *inputs[2:]], [inner], **attributes)
            kind, inputs, attributes = "Squeeze", [inner, axis], {}
        yield helper.make_node(kind, inputs, outputs, node.name, **attributes)

    def _constant(self, name: str, values: object) -> str:
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
        return name
