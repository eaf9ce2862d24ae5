"""A detector's graph with its costliest convolutions in INT8, for CPUs that have no half precision."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

import onnx

from pipesight_models.export.graph import compact
from pipesight_services.arrays import Image
from pipesight_services.inference.graphs import plain_model, tensor_types

_FINEST_STRIDE = 16


def to_int8(graph: bytes, pictures: Sequence[Image]) -> bytes:
    """NNCF takes the ranges of the values from `pictures`, which are prepared as the network takes them."""
    os.environ["NNCF_CI"] = "1"  # Or it reports usage.
    import nncf

    nncf.disable_logging()
    model = plain_model(graph)
    chosen = _coarse_convolutions(model.graph, pictures[0].shape[1] // _FINEST_STRIDE)
    in_float = [node.name for node in model.graph.node if node.name not in chosen]
    with redirect_stdout(sys.stderr):  # Its progress bars.
        quantized = nncf.quantize(
            model,
            nncf.Dataset([{"images": picture[None]} for picture in pictures]),
            preset=nncf.QuantizationPreset.MIXED,
            subset_size=len(pictures),
            ignored_scope=nncf.Scope(names=in_float, validate=False),
            # Weights of seven bits: with eight, AVX2's sums of two products overflow.
            advanced_parameters=nncf.AdvancedQuantizationParameters(overflow_fix=nncf.OverflowFix.ENABLE),
        )
    return compact(quantized)


def _coarse_convolutions(graph: onnx.GraphProto, widest: int) -> set[str]:
    """Depthwise ones and those of the fine maps ruin the detector. So do joined maps, of unlike ranges."""
    joined = {node.output[0] for node in graph.node if node.op_type == "Concat"}
    widths = {
        name: kind.shape.dim[-1].dim_value for name, kind in tensor_types(graph).items() if kind.shape.dim
    }
    kernels = {tensor.name: tensor.dims for tensor in graph.initializer}
    return {
        node.name
        for node in graph.node
        if node.op_type == "Conv"
        and node.input[0] not in joined
        and min(kernels.get(node.input[1], [1])[:2]) > 1
        and 1 < widths.get(node.input[0], 0) <= widest
    }
