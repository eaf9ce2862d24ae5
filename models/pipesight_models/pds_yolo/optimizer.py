"""Muon for the convolution kernels and AdamW for the rest, behind one learning rate."""

from typing import Any

import torch
from timm.optim.muon import zeropower_via_newtonschulz
from torch import Tensor, nn

from pipesight_models.export.device import has_bfloat16

_MIN_MATRIX_SIDE = 16
_MOMENTUM = 0.95
_NEWTON_SCHULZ_STEPS, _NEWTON_SCHULZ_COEFFICIENTS = 5, [(3.4445, -4.775, 2.0315)]
_ADAMW_STEP_SIZE = 0.2
"""The root mean square of AdamW's usual update. Muon's is scaled to match."""


class DetectorOptimizer:
    def __init__(self, model: nn.Module, weight_decay: float, backbone_rate: float) -> None:
        """A pretrained backbone learns at the share `backbone_rate` of the rate."""
        self._model = model
        kernels: dict[float, list[Tensor]] = {}
        others: dict[float, list[Tensor]] = {}
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                is_kernel = parameter.ndim == 4 and min(parameter.shape[:2]) >= _MIN_MATRIX_SIDE
                share = backbone_rate if name.startswith("backbone.") else 1.0
                (kernels if is_kernel else others).setdefault(share, []).append(parameter)
        self._optimizers = [
            _Muon(_groups(kernels), {"weight_decay": weight_decay}),
            torch.optim.AdamW(_groups(others), weight_decay=0.0, fused=True),
        ]

    def step(self, learning_rate: float) -> None:
        nn.utils.clip_grad_norm_(self._model.parameters(), 10.0)
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = learning_rate * group["share"]
            optimizer.step()
        self._model.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        return {"optimizers": [optimizer.state_dict() for optimizer in self._optimizers]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for optimizer, state in zip(self._optimizers, state_dict["optimizers"], strict=True):
            optimizer.load_state_dict(state)


def _groups(by_share: dict[float, list[Tensor]]) -> list[dict[str, Any]]:
    return [{"params": parameters, "share": share} for share, parameters in by_share.items()]


class _Muon(torch.optim.Optimizer):
    """PyTorch's and timm's always multiply in bfloat16, which takes seconds a step on a CPU without it."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for kernel in group["params"]:
                if kernel.grad is not None:
                    kernel.mul_(1 - group["lr"] * group["weight_decay"])
                    kernel.sub_(self._update(kernel, kernel.grad), alpha=group["lr"])

    def _update(self, kernel: Tensor, gradient: Tensor) -> Tensor:
        momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
        matrix = gradient.lerp(momentum.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
        precision = torch.bfloat16 if has_bfloat16(kernel.device) else torch.float32
        orthogonal: Tensor = zeropower_via_newtonschulz(
            matrix, _NEWTON_SCHULZ_STEPS, _NEWTON_SCHULZ_COEFFICIENTS, dtype=precision
        )
        size: float = _ADAMW_STEP_SIZE * max(matrix.shape) ** 0.5
        return size * orthogonal.reshape_as(kernel).to(kernel.dtype)
