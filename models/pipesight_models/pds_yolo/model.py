"""YOLOv8n with PDS-YOLO's four changes, each of which can be switched off."""

from dataclasses import dataclass
from typing import Any

from torch import nn
from ultralytics.cfg import get_cfg
from ultralytics.nn.modules import SPPF, C2f
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.torch_utils import initialize_weights

from pipesight_models.pds_yolo.blocks import Mlca, PcnUnit, Spdsc
from pipesight_models.pds_yolo.tuned import TunedYolo
from pipesight_models.pds_yolo.wise_iou import WiseIou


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


DetectorModel = PdsYolo | TunedYolo


def _backbone_end(pooling: Any, changes: Changes) -> nn.Module:
    width = pooling.cv2.conv.out_channels
    end: Any = nn.Sequential(Spdsc(width) if changes.spdsc else pooling)
    if changes.mlca:
        end.append(Mlca(width))
    # Ultralytics routes tensors between layers by these attributes.
    end.i, end.f, end.type, end.np = pooling.i, pooling.f, pooling.type, pooling.np
    return end  # type: ignore[no-any-return]
