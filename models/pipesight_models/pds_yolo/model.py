"""YOLOv8n with PDS-YOLO's four changes, each of which can be switched off."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from ultralytics.cfg import get_cfg
from ultralytics.nn.modules import SPPF, C2f
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.loss import v8DetectionLoss
from ultralytics.utils.torch_utils import initialize_weights

from pipesight_models.pds_yolo.blocks import Mlca, PcnUnit, Spdsc
from pipesight_models.pds_yolo.wise_iou import WiseBoxLoss, WiseIou


@dataclass(frozen=True)
class Changes:
    """With all four off, the model is stock YOLOv8n."""

    pcn: bool = True
    spdsc: bool = True
    mlca: bool = True
    wise_iou: bool = True


class PdsYolo(DetectionModel):
    model: nn.Sequential

    def __init__(self, labels: list[str], changes: Changes) -> None:
        # Ultralytics' YAML parser scales only its own blocks, so ours are swapped into the built model.
        super().__init__("yolov8n.yaml", nc=len(labels), verbose=False)  # type: ignore[no-untyped-call]
        self.names = dict(enumerate(labels))
        self.args = get_cfg()
        self.wise_iou = WiseIou() if changes.wise_iou else None
        for index, layer in enumerate(self.model):
            if isinstance(layer, C2f) and changes.pcn:
                layer.m = nn.ModuleList(PcnUnit(layer.c) for _ in layer.m)
            elif isinstance(layer, SPPF):
                self.model[index] = _backbone_end(layer, changes)
        initialize_weights(self)

    def class_layers(self) -> list[str]:
        """The layers that have one output per class."""
        return [f"model.{len(self.model) - 1}.cv3.{level}.2" for level in range(len(self.stride))]

    def init_criterion(self) -> v8DetectionLoss:
        criterion = v8DetectionLoss(self)
        if self.wise_iou is not None:
            criterion.bbox_loss = WiseBoxLoss(self.wise_iou, criterion.reg_max)
        return criterion


def _backbone_end(pooling: Any, changes: Changes) -> nn.Module:
    width = pooling.cv2.conv.out_channels
    end: Any = nn.Sequential(Spdsc(width) if changes.spdsc else pooling)
    if changes.mlca:
        end.append(Mlca(width))
    # Ultralytics routes tensors between layers by these attributes.
    end.i, end.f, end.type, end.np = pooling.i, pooling.f, pooling.type, pooling.np
    return end  # type: ignore[no-any-return]


def to_network_input(images: Tensor) -> Tensor:
    """uint8 (batch, height, width, RGB) to what the first convolution takes."""
    return images.float().permute(0, 3, 1, 2) / 255


class ServedDetector(nn.Module):
    """The graph that is exported: uint8 pictures in; candidate corners, as fractions, and scores out."""

    def __init__(self, model: PdsYolo) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        candidates = self.model(to_network_input(images))[0].transpose(1, 2)
        centres, sides, scores = candidates[..., :2], candidates[..., 2:4], candidates[..., 4:]
        height, width = int(images.shape[1]), int(images.shape[2])
        corners = torch.cat([centres - sides / 2, centres + sides / 2], dim=-1)
        return corners / corners.new_tensor([width, height, width, height]), scores
