"""Two ways to run the detector that the product does not offer, to compare with those that it does."""

import os
import sys
from contextlib import redirect_stdout

import openvino
import torch

import inputs
from pipesight_models.export.weights import unpack_weights
from pipesight_models.pds_yolo.model import Changes
from pipesight_models.pds_yolo.run import new_detector
from pipesight_models.pds_yolo.served import ServedDetector, calibrated
from pipesight_models.pds_yolo.train import DetectorRecipe
from pipesight_models.stills.dataset import read_stills
from pipesight_services.inference.bundle import sha256
from pipesight_services.inference.openvino_backend import OpenVinoNetwork
from pipesight_services.inference.preprocess import prepare
from pipesight_services.video.stills import read_still

_CALIBRATION_STILLS = 128
_FINEST_STRIDE = 16
FASTEST = openvino.Core().get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()


class TorchBackend:
    """The bundle's trainable weights. They hold no calibration, so it is fitted as at export."""

    def __init__(self, bundle, stills):
        part = bundle.detector
        recipe = DetectorRecipe(backbone=part.backbone, changes=Changes(**part.changes))
        model = new_detector(part.labels, recipe)
        model.load_state_dict(unpack_weights(bundle, "detector"))
        self._model = ServedDetector(model)
        if stills and (known := read_stills([stills])).labels == part.labels:
            self._model = calibrated(model, known.val, part.input_size, part.overlap)

    def load(self, name):
        return self

    @torch.inference_mode()
    def run(self, arrays):
        corners, scores = self._model(torch.from_numpy(arrays["images"]))
        return {"corners": corners.numpy(), "scores": scores.numpy()}


class Int8Backend:
    """Calibrated by NNCF on training stills. What is left in float runs at the CPU's fastest precision."""

    def __init__(self, bundle, stills):
        graph, train = bundle.read("detector.onnx"), read_stills([stills or inputs.stills()]).train
        chosen = [still.path for still in train[:: -(-len(train) // _CALIBRATION_STILLS)]]

        @inputs.kept(f"int8-{sha256(graph + repr(chosen).encode())[:12]}")
        def quantized(path):
            pictures = [prepare(read_still(one), bundle.detector.input_size)[None] for one in chosen]
            with redirect_stdout(sys.stderr):  # NNCF's progress is no part of the table.
                model = _quantize(graph, pictures)
            openvino.save_model(model, path / "detector.xml", compress_to_fp16=False)

        self._file = quantized() / "detector.xml"

    def load(self, name):
        config = {"PERFORMANCE_HINT": "THROUGHPUT", "ENABLE_CPU_PINNING": False}
        return OpenVinoNetwork(openvino.Core().compile_model(self._file, "CPU", config))


def _quantize(graph, pictures):
    """Only the dense convolutions of the coarse maps: with every one in INT8, the detector is ruined."""
    os.environ["NNCF_CI"] = "1"  # Or it reports usage.
    import nncf

    nncf.disable_logging()
    model = openvino.Core().read_model(graph)
    model.reshape(list(pictures[0].shape))
    widest = pictures[0].shape[2] // _FINEST_STRIDE

    def is_coarse(node):
        # The convolution that has a single output turns bins into a box's side.
        dense = node.get_type_name() == "Convolution" and node.output(0).shape[1] > 1
        return dense and node.input_value(0).shape[-1] <= widest

    in_float = [node.friendly_name for node in model.get_ops() if not is_coarse(node)]
    return nncf.quantize(
        model,
        nncf.Dataset(pictures),
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=len(pictures),
        ignored_scope=nncf.Scope(names=in_float, validate=False),
    )
