"""What the detector is trained to lower."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from ultralytics.utils.loss import v8DetectionLoss

from pipesight_models.pds_yolo.model import DetectorModel
from pipesight_models.pds_yolo.wise_iou import WiseBoxLoss
from pipesight_services.detector.boxes import Boxes

_PRESENCE_WEIGHT = 0.5


class DetectorLoss:
    def __init__(self, model: DetectorModel) -> None:
        self.boxes = v8DetectionLoss(model)
        if model.wise_iou is not None:
            self.boxes.bbox_loss = WiseBoxLoss(model.wise_iou, self.boxes.reg_max)

    def __call__(self, raw: dict[str, Tensor], truths: list[Boxes]) -> Tensor:
        """The mean over the batch, in float32: bfloat16 cannot place a box to a pixel."""
        found = {"boxes": raw["boxes"].float(), "scores": raw["scores"].float()}
        shapes = [level[:0].float() for level in raw["feats"]]
        targets = _targets(truths)
        loss = self.boxes({**found, "feats": shapes}, targets)[0].sum() / len(truths)  # type: ignore[dict-item]
        if "present" not in raw:
            return loss
        present = torch.zeros_like(raw["present"], dtype=torch.float32)
        present[targets["batch_idx"].long(), targets["cls"].long()] = 1
        wrong = functional.binary_cross_entropy_with_logits(raw["present"].float(), present, reduction="sum")
        return loss + _PRESENCE_WEIGHT * wrong / len(truths)


def _targets(batch: list[Boxes]) -> dict[str, Tensor]:
    corners = torch.from_numpy(np.concatenate([boxes.corners for boxes in batch]))
    return {
        "batch_idx": torch.cat([torch.full((len(boxes),), float(i)) for i, boxes in enumerate(batch)]),
        "cls": torch.from_numpy(np.concatenate([boxes.classes for boxes in batch])).float(),
        "bboxes": torch.cat([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]], dim=1),
    }
