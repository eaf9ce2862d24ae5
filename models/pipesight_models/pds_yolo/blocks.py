"""The three blocks that PDS-YOLO adds to YOLOv8."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv


class PcnUnit(nn.Module):
    """Replaces C2f's bottleneck: ever wider kernels on ever fewer channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.dense = Conv(width, width, 3)
        self.half_depthwise = Conv(width // 2, width // 2, 5, g=width // 2)
        self.quarter_depthwise = Conv(width // 4, width // 4, 7, g=width // 4)
        self.mix = Conv(width, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        half, kept_half = self.dense(features).chunk(2, dim=1)
        quarter, kept_quarter = self.half_depthwise(half).chunk(2, dim=1)
        mixed: Tensor = self.mix(torch.cat([self.quarter_depthwise(quarter), kept_quarter, kept_half], dim=1))
        return mixed + features


class Spdsc(nn.Module):
    """Replaces SPPF: one kernel applied in series at growing dilations, instead of pooling."""

    dilations = (1, 3, 5)

    def __init__(self, width: int) -> None:
        super().__init__()
        hidden = width // 2
        self.reduce = Conv(width, hidden, 1)
        self.shared = nn.Conv2d(hidden, hidden, 3, bias=False)
        self.norms = nn.ModuleList(nn.BatchNorm2d(hidden) for _ in self.dilations)
        self.mix = Conv(hidden * (1 + len(self.dilations)), width, 1)

    def forward(self, features: Tensor) -> Tensor:
        maps = [self.reduce(features)]
        for dilation, norm in zip(self.dilations, self.norms, strict=True):
            spread = functional.conv2d(maps[-1], self.shared.weight, padding=dilation, dilation=dilation)
            maps.append(functional.silu(norm(spread)))
        mixed: Tensor = self.mix(torch.cat(maps, dim=1))
        return mixed


def averaging_matrix(inputs: int, outputs: int) -> Tensor:
    """Adaptive average pooling along one axis as a constant, which every ONNX opset can express."""
    rows = []
    for row in range(outputs):
        first, stop = row * inputs // outputs, -(-(row + 1) * inputs // outputs)
        rows.append([1 / (stop - first) if first <= column < stop else 0.0 for column in range(inputs)])
    return torch.tensor(rows)


def _pool(features: Tensor, height: int, width: int) -> Tensor:
    down = averaging_matrix(int(features.shape[2]), height).to(features)
    across = averaging_matrix(int(features.shape[3]), width).to(features)
    return down @ features @ across.T


class Mlca(nn.Module):
    """Mixed local channel attention: channel weights per grid cell, blended with global ones."""

    grid = 5
    local_weight = 0.5

    def __init__(self, width: int) -> None:
        super().__init__()
        kernel = int((math.log2(width) + 1) / 2) | 1
        self.local_conv = nn.Conv1d(1, 1, kernel, padding=kernel // 2, bias=False)
        self.global_conv = nn.Conv1d(1, 1, kernel, padding=kernel // 2, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        _, channels, height, width = features.shape
        cells = _pool(features, self.grid, self.grid)
        whole = self.global_conv(cells.mean(dim=(2, 3))[:, None]).sigmoid().reshape(-1, channels, 1, 1)
        sequence = cells.permute(0, 2, 3, 1).reshape(-1, 1, self.grid**2 * channels)
        local = self.local_conv(sequence).sigmoid().reshape(-1, self.grid, self.grid, channels)
        weights = self.local_weight * local.permute(0, 3, 1, 2) + (1 - self.local_weight) * whole
        return features * _pool(weights, int(height), int(width))
