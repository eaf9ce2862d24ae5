"""A torch module as a compact ONNX graph."""

import logging
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

_SMALL_TENSOR = 2048  # Biases, norms and anchors stay exact: they weigh nothing.


def export_graph(
    module: nn.Module, examples: Mapping[str, Tensor], outputs: Sequence[str], any_length: bool = False
) -> bytes:
    """The batch axis is always free, and with `any_length` so is the second. Examples need two of each."""
    axes = {0: torch.export.Dim("batch"), **({1: torch.export.Dim("length")} if any_length else {})}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            tuple(examples.values()),
            input_names=list(examples),
            output_names=list(outputs),
            dynamic_shapes=[axes] * len(examples),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    return compact(program.model_proto)


def compact(model: onnx.ModelProto) -> bytes:
    _drop_source_notes(model.graph)
    _store_weights_as_half(model.graph)
    return bytes(model.SerializeToString())


def _drop_source_notes(graph: onnx.GraphProto) -> None:
    """The exporter notes each node's stack trace, with the paths of the machine that trained it."""
    for item in (graph, *graph.node, *graph.value_info, *graph.input, *graph.output, *graph.initializer):
        item.ClearField("metadata_props")
        item.ClearField("doc_string")


def _store_weights_as_half(graph: onnx.GraphProto) -> None:
    """Halves the file. Runtimes fold the casts when they load it, so the arithmetic is unchanged."""
    casts = []
    for tensor in graph.initializer:
        values = numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.size > _SMALL_TENSOR and abs(values).max() < 6e4:
            casts.append(
                helper.make_node("Cast", [f"{tensor.name}.half"], [tensor.name], to=tensor.data_type)
            )
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{tensor.name}.half"))
    nodes = [*casts, *graph.node]
    graph.ClearField("node")
    graph.node.extend(nodes)
