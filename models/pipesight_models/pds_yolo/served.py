"""The detector as it is exported and measured."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from pipesight_models.evaluation.calibration import fit_chances, logit
from pipesight_models.evaluation.detector import SCORING_CONFIDENCE, right_boxes
from pipesight_models.export.graph import export_graph
from pipesight_models.pds_yolo.model import DetectorModel
from pipesight_models.stills.batches import plain_batches
from pipesight_models.stills.dataset import Still
from pipesight_services.arrays import Array, Floats
from pipesight_services.detector.boxes import Boxes
from pipesight_services.detector.decode import decode_boxes
from pipesight_services.inference.calibration import UNCALIBRATED

_LEAST_TO_FIT = 0.02  # Below it lie countless boxes that nobody is shown.
_MOST_REPEATS = 10


def to_network_input(images: Tensor) -> Tensor:
    """uint8 (batch, height, width, RGB) to what the first convolution takes."""
    return images.float().permute(0, 3, 1, 2) / 255


class ServedDetector(nn.Module):
    """uint8 pictures in; candidate corners, as fractions, and scores out.

    `picture_weight` is the whole picture's say in each score. `calibration` applies to the decoded boxes.
    """

    def __init__(self, model: DetectorModel, picture_weight: float = 0.0) -> None:
        super().__init__()
        self.model, self.picture_weight = model, picture_weight
        self.calibration = UNCALIBRATED
        self.eval()

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        return self.look(images)[:2]

    def look(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Also gives the log of the chance that each class is anywhere in the picture."""
        decoded, raw = self.model(to_network_input(images))
        candidates, logits = decoded.transpose(1, 2), raw["scores"].transpose(1, 2)
        centres, sides = candidates[..., :2], candidates[..., 2:4]
        height, width = int(images.shape[1]), int(images.shape[2])
        corners = torch.cat([centres - sides / 2, centres + sides / 2], dim=-1)
        present = (raw["present"].sigmoid() + 1e-3).log() if "present" in raw else logits[:, 0] * 0
        scores = (logits + self.picture_weight * present[:, None]).sigmoid()
        return corners / corners.new_tensor([width, height, width, height]), scores, present

    @torch.no_grad()
    def predict(self, stills: Sequence[Still], size: tuple[int, int]) -> tuple[list[Boxes], list[Floats]]:
        device = next(self.parameters()).device
        found, presence = [], []
        for images in plain_batches(stills, size, 8):
            outputs = (part.cpu().numpy() for part in self.look(torch.from_numpy(images).to(device)))
            for corners, scores, present in zip(*outputs, strict=True):
                found.append(decode_boxes(corners, scores, SCORING_CONFIDENCE, self.calibration))
                presence.append(present)
        return found, presence

    def export(self, size: tuple[int, int]) -> bytes:
        images = torch.zeros(2, *size[::-1], 3, dtype=torch.uint8)
        return export_graph(self, {"images": images}, ["corners", "scores"])


def calibrated(model: DetectorModel, stills: Sequence[Still], size: tuple[int, int]) -> ServedDetector:
    """A box's confidence becomes the chance that it is of its class and overlaps a true one by half."""
    alone = _examples(ServedDetector(model), stills, size, sound_repeats(stills))
    of_box, of_picture, _ = fit_chances(*alone).tolist()
    served = ServedDetector(model, of_picture / of_box)
    # The picture's weight changes the votes, and so the boxes.
    inputs, hits = _examples(served, stills, size)
    slope, bias = fit_chances(inputs[:, :1], hits).tolist()
    served.calibration = (slope, bias)
    return served


def sound_repeats(stills: Sequence[Still]) -> int:
    """How often each sound still must count to weigh as much as the others. Most of a video is sound pipe."""
    sound = sum(not len(still.boxes) for still in stills)
    return int(np.clip((len(stills) - sound) // max(sound, 1), 1, _MOST_REPEATS))


def _examples(
    served: ServedDetector, stills: Sequence[Still], size: tuple[int, int], repeats: int = 1
) -> tuple[Floats, Array]:
    """For each likely box, its logit and its class's presence; and whether it is right."""
    inputs, hits = [np.zeros((0, 2))], [np.zeros(0, dtype=bool)]
    for still, found, present in zip(stills, *served.predict(stills, size), strict=True):
        likely = found[found.confidences >= _LEAST_TO_FIT]
        times = 1 if len(still.boxes) else repeats
        inputs += [np.column_stack([logit(likely.confidences), present[likely.classes]])] * times
        hits += [right_boxes(likely, still.boxes)] * times
    return np.concatenate(inputs), np.concatenate(hits)
