"""Ways round the few gradients of a MobileNet that cost a CPU more than all the rest of a step."""

from typing import Any

import torch
from timm.models._efficientnet_blocks import SqueezeExcite
from torch import Tensor, nn
from torch.nn import functional


def avoid_slow_gradients(network: nn.Module) -> None:
    """The outputs stay the same. Wide and strided depthwise kernels stop learning."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, SqueezeExcite):
            network.set_submodule(name, _Excite(layer))
        elif type(layer) is nn.Conv2d and layer.groups == layer.in_channels == layer.out_channels:
            if layer.kernel_size[0] > 3 or layer.stride[0] > 1:
                layer.requires_grad_(False)
            if layer.stride == (2, 2) and layer.padding == (layer.kernel_size[0] // 2,) * 2:
                network.set_submodule(name, _Halving(layer))


def picture_mean(features: Tensor) -> Any:
    return _Mean.apply(features) if features.requires_grad else features.mean(dim=(2, 3), keepdim=True)


class _Mean(torch.autograd.Function):
    """The usual gradient leaves the channels-last layout, which slows each step after it."""

    @staticmethod
    def forward(context: Any, features: Tensor) -> Tensor:
        context.shape = features.shape
        return features.mean(dim=(2, 3), keepdim=True)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        spread: Tensor = (gradient / context.shape[2:].numel()).expand(context.shape)
        return spread.contiguous(memory_format=torch.channels_last)


class _Excite(nn.Module):
    def __init__(self, layer: SqueezeExcite) -> None:
        super().__init__()
        self.weights = nn.Sequential(layer.conv_reduce, layer.act1, layer.conv_expand, layer.gate)

    def forward(self, features: Tensor) -> Any:
        return features * self.weights(picture_mean(features))


class _Halving(nn.Module):
    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, features: Tensor) -> Any:
        return _Halve.apply(features, self.layer) if features.requires_grad else self.layer(features)


class _Halve(torch.autograd.Function):
    """Its gradient as a plain convolution, which has a fast kernel where the transposed one has none."""

    @staticmethod
    def forward(context: Any, features: Tensor, layer: nn.Conv2d) -> Any:
        context.shape, context.layer = features.shape, layer
        return layer(features)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        layer = context.layer
        batch, channels, height, width = context.shape
        spread = gradient.new_zeros(batch, height, width, channels).permute(0, 3, 1, 2)
        spread[..., ::2, ::2] = gradient
        mirrored = layer.weight.flip(2, 3).to(gradient.dtype)
        return functional.conv2d(spread, mirrored, padding=layer.padding, groups=channels), None
