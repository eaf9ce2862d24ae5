"""Stands in for NVIDIA's ONNX Runtime backend, which the Triton wheel lacks. Triton runs this file."""

# ruff: noqa: B912 (Triton runs this on its own, older Python)

import json
import os
from pathlib import Path

import numpy as np
import triton_python_backend_utils as triton

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


class TritonPythonModel:
    def initialize(self, args):
        config = json.loads(args["model_config"])
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        graph = Path(args["model_repository"], args["model_version"], "model.onnx")
        self.session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.inputs = [port["name"] for port in config["input"]]
        self.outputs = [port["name"] for port in config["output"]]
        # NVIDIA's backend also refuses a config that disagrees with its graph.
        for stated, ports in (
            (config["input"], self.session.get_inputs()),
            (config["output"], self.session.get_outputs()),
        ):
            shapes = {port.name: [n if isinstance(n, int) else -1 for n in port.shape] for port in ports}
            if {port["name"]: [-1, *port["dims"]] for port in stated} != shapes:
                raise triton.TritonModelException(f"the config does not match the graph's {shapes}")

    def execute(self, requests):
        """The requests that Triton's scheduler has put into one batch."""
        pieces = {
            name: [triton.get_input_tensor_by_name(request, name).as_numpy() for request in requests]
            for name in self.inputs
        }
        outputs = self.session.run(self.outputs, {name: np.concatenate(pieces[name]) for name in pieces})
        cuts = np.cumsum([len(piece) for piece in pieces[self.inputs[0]]])[:-1]
        return [
            triton.InferenceResponse(list(map(triton.Tensor, self.outputs, arrays)))
            for arrays in zip(*(np.split(output, cuts) for output in outputs), strict=True)
        ]
