"""The default detector: a pretrained backbone under PDS-YOLO's context blocks and YOLOv8's head."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.cfg import get_cfg
from ultralytics.nn.modules import C2f, Conv, Detect
from ultralytics.utils.torch_utils import initialize_weights

from pipesight_models.pds_yolo.backbone import STRIDES, PretrainedBackbone
from pipesight_models.pds_yolo.blocks import Mlca, Spdsc
from pipesight_models.pds_yolo.gradients import picture_mean
from pipesight_models.pds_yolo.wise_iou import WiseIou

_FINE, _MIDDLE, _COARSE = 64, 128, 192


class TunedYolo(nn.Module):
    def __init__(self, labels: list[str], backbone: str, pretrained: bool) -> None:
        super().__init__()
        self.args = get_cfg()
        self.wise_iou = WiseIou()
        self.backbone = PretrainedBackbone(backbone, pretrained)
        self.whole_picture = nn.Sequential(nn.Dropout(0.2), nn.Linear(self.backbone.widths[-1], len(labels)))
        # Ultralytics' loss looks for the head here.
        self.model = nn.Sequential(_Neck(self.backbone.widths), _Head(len(labels)))
        initialize_weights(self.model)

    def class_layers(self) -> list[str]:
        """The layers that have one output per class."""
        return ["whole_picture.1", "model.1.cv3.0.2", "model.1.cv3.1.2"]

    def forward(self, images: Tensor) -> Any:
        """As Ultralytics' models, with the logit that each class is anywhere in the picture as `present`."""
        maps = self.backbone(images)
        found = self.model(maps)
        raw = found if self.training else found[1]
        raw["present"] = self.whole_picture(picture_mean(maps[-1]).flatten(1))
        return found


class _Neck(nn.Module):
    """Defects are large in the picture, so the finest map is folded into the next and gets no head."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.fine = Conv(widths[0], _FINE, 3, 2)
        self.context = nn.Sequential(Conv(widths[2], _COARSE, 1), Spdsc(_COARSE), Mlca(_COARSE))
        self.middle = C2f(_FINE + widths[1] + _COARSE, _MIDDLE, n=2, shortcut=True)
        self.down = Conv(_MIDDLE, _MIDDLE, 3, 2)
        self.coarse = C2f(_MIDDLE + _COARSE, _COARSE)

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        context = self.context(maps[2])
        raised = functional.interpolate(context, scale_factor=2.0)
        middle = self.middle(torch.cat([self.fine(maps[0]), maps[1], raised], dim=1))
        return [middle, self.coarse(torch.cat([self.down(middle), context], dim=1))]


class _Head(Detect):
    legacy = True  # YOLOv8's dense class branch.

    def __init__(self, class_count: int) -> None:
        super().__init__(class_count, ch=(_MIDDLE, _COARSE))
        self.stride = torch.tensor(STRIDES[1:], dtype=torch.float32)
        self.bias_init()  # type: ignore[no-untyped-call]
