"""The two picture networks under PipeSPO, each any timm model."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from pipesight_services.errors import InputError


def _backbone(name: str, pretrained: bool) -> Any:
    try:
        backbone: Any = timm.create_model(name, pretrained=pretrained, num_classes=0)
    except (RuntimeError, OSError) as error:
        raise InputError(f"cannot load the timm model {name}: {str(error).splitlines()[0]}") from error
    if isinstance(backbone, timm.models.MobileNetV3):
        backbone.conv_head = nn.Identity()  # Unused after pooling, and a third of the weights.
    return backbone


def _pooled(backbone: Any, images: Tensor) -> Tensor:
    maps: Tensor = backbone.forward_features(images.permute(0, 3, 1, 2))
    return maps.mean(dim=(2, 3))


class StaticClassifier(nn.Module):
    """Which defects a picture shows. Its pooled features are PipeSPO's static ones."""

    def __init__(self, backbone: str, class_count: int, pretrained: bool) -> None:
        super().__init__()
        self.backbone = _backbone(backbone, pretrained)
        self.mean, self.deviation = self.backbone.pretrained_cfg["mean"], self.backbone.pretrained_cfg["std"]
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(self.backbone.num_features, class_count))

    def features(self, images: Tensor) -> Tensor:
        scaled = images.float() / 255
        return _pooled(
            self.backbone, (scaled - scaled.new_tensor(self.mean)) / scaled.new_tensor(self.deviation)
        )

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(images)
        return features, torch.sigmoid(self.head(features))


class DynamicNetwork(nn.Module):
    """An ImageNet network, left as it is, over the LLH band."""

    def __init__(self, backbone: str, llh_scale: float, pretrained: bool) -> None:
        super().__init__()
        self.backbone = _backbone(backbone, pretrained)
        self.llh_scale = llh_scale

    def forward(self, bands: Tensor) -> Tensor:
        return _pooled(self.backbone, bands * self.llh_scale)
