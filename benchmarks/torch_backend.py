"""The detector under PyTorch, which the product does not offer, to compare with what it does."""

import torch

from pipesight_models.export.weights import unpack_weights
from pipesight_models.pds_yolo.model import Changes
from pipesight_models.pds_yolo.run import new_detector
from pipesight_models.pds_yolo.served import ServedDetector, calibrated
from pipesight_models.pds_yolo.train import DetectorRecipe
from pipesight_models.stills.dataset import read_stills


class TorchBackend:
    """The bundle's trainable weights. They hold no calibration, so it is fitted as at export."""

    def __init__(self, bundle, stills):
        part = bundle.detector
        recipe = DetectorRecipe(backbone=part.backbone, changes=Changes(**part.changes))
        model = new_detector(part.labels, recipe)
        model.load_state_dict(unpack_weights(bundle, "detector"))
        self._model = ServedDetector(model)
        if stills and (known := read_stills([stills])).labels == part.labels:
            self._model = calibrated(model, known.val, part.input_size)

    def load(self, name):
        return self

    @torch.inference_mode()
    def run(self, arrays):
        corners, scores = self._model(torch.from_numpy(arrays["images"]))
        return {"corners": corners.numpy(), "scores": scores.numpy()}
