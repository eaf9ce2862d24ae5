"""A timm model as the detector's backbone, set up so that a CPU can tune it."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from pipesight_models.pds_yolo.gradients import avoid_slow_gradients
from pipesight_services.errors import InputError

STRIDES = (8, 16, 32)
_DROP_PATH = 0.1


class PretrainedBackbone(nn.Module):
    """Gives the maps at `STRIDES`. Its layers finer than the first of them stay as ImageNet left them."""

    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        self.network = _load(name, pretrained)
        levels = self.network.feature_info.get_dicts()
        if tuple(level["reduction"] for level in levels[-4:]) != (4, *STRIDES):
            raise InputError(f"the timm model {name} has no maps at strides 4, 8, 16 and 32")
        self.widths = [level["num_chs"] for level in levels[-3:]]
        self._fixed = _layers_through(self.network, levels[-4]["module"])
        for layer in self._fixed:
            layer.requires_grad_(False)
        avoid_slow_gradients(self.network)
        # A ConvNeXt's maps are raw sums, of any size.
        scaled = any(isinstance(layer, nn.BatchNorm2d) for layer in self.network.modules())
        self.norms = nn.ModuleList(
            nn.Identity() if scaled else nn.BatchNorm2d(width, affine=False) for width in self.widths
        )
        for statistic in ("mean", "std"):
            values = torch.tensor(self.network.pretrained_cfg[statistic]).view(3, 1, 1)
            self.register_buffer(statistic, values, persistent=False)

    def train(self, mode: bool = True) -> PretrainedBackbone:
        super().train(mode)
        for layer in self._fixed:
            layer.eval()
        return self

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = self.network((images - self.get_buffer("mean")) / self.get_buffer("std"))[-3:]
        return [norm(one) for norm, one in zip(self.norms, maps, strict=True)]


def _load(name: str, pretrained: bool) -> Any:
    try:
        return timm.create_model(name, pretrained=pretrained, features_only=True, drop_path_rate=_DROP_PATH)
    except (RuntimeError, OSError) as error:
        raise InputError(f"cannot load the timm model {name}: {str(error).splitlines()[0]}") from error


def _layers_through(network: nn.Module, last: str) -> list[nn.Module]:
    """Every module up to and including `last`, but none that contains it."""
    # timm flattens some networks, so that the module "stages.0" is named "stages_0".
    named = [(name.replace("_", "."), layer) for name, layer in network.named_modules()]
    last = last.replace("_", ".")
    end = max(index for index, (name, _) in enumerate(named) if f"{name}.".startswith(f"{last}."))
    return [layer for name, layer in named[1 : end + 1] if not last.startswith(f"{name}.")]
