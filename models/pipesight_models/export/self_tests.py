"""Recording what a network gives for the built-in inputs, under ONNX Runtime in float32."""

import numpy as np

from pipesight_services.errors import BundleError
from pipesight_services.inference.manifest import BestBox, Probe, SelfTest
from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeNetwork
from pipesight_services.inference.probes import probe_input
from pipesight_services.inference.self_test import Outputs, readings
from pipesight_services.inference.shapes import FREE

_SEQUENCE_LENGTH = 16
_DETECTOR_PICTURES = 16


def record_self_test(name: str, graph: bytes) -> SelfTest:
    """A detector gets the picture on which it is surest of a box, whatever its classes are."""
    network = OnnxRuntimeNetwork(graph)
    probes = {
        port.name: Probe(
            dtype=port.dtype, shape=tuple(_SEQUENCE_LENGTH if n == FREE else n for n in port.dims)
        )
        for port in network.inputs
    }
    is_detector = name == "detector"
    trials = [
        network.run({port: probe_input(probe, seed) for port, probe in probes.items()})
        for seed in range(_DETECTOR_PICTURES if is_detector else 1)
    ]
    if not all(np.isfinite(array).all() for outputs in trials for array in outputs.values()):
        raise BundleError(f"the {name} network gives NaN or infinity, so no bundle is written")
    seed = int(np.argmax([outputs["scores"].max() for outputs in trials])) if is_detector else 0
    outputs = trials[seed]
    return SelfTest(
        seed=seed,
        inputs=probes,
        shapes={port: array.shape[1:] for port, array in outputs.items()},
        readings={of: " ".join(f"{v:.4g}" for v in values) for of, values in readings(outputs).items()},
        best_box=_best_box(outputs) if is_detector else None,
    )


def _best_box(outputs: Outputs) -> BestBox:
    scores = outputs["scores"][0]
    candidate, label = divmod(int(scores.argmax()), scores.shape[1])
    corners = tuple(round(float(value), 4) for value in outputs["corners"][0, candidate])
    return BestBox(candidate=candidate, label=label, score=float(f"{scores.max():.4g}"), corners=corners)
