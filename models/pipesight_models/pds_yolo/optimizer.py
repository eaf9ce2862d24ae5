"""Muon for the convolution kernels and AdamW for the rest, behind one learning rate."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MIN_MATRIX_SIDE = 16


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).flatten(1)


class DetectorOptimizer:
    """Muon takes only matrices. A channels-last kernel is one in memory, so it is handed a view."""

    def __init__(self, model: nn.Module, weight_decay: float, backbone_rate: float) -> None:
        """A pretrained backbone learns at the share `backbone_rate` of the rate."""
        self._model = model
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        pretrained = {id(p) for name, p in model.named_parameters() if name.startswith("backbone.")}

        def groups(pairs: Iterable[tuple[Tensor, Tensor]]) -> list[dict[str, Any]]:
            by_share: dict[float, list[Tensor]] = {}
            for parameter, stepped in pairs:
                by_share.setdefault(backbone_rate if id(parameter) in pretrained else 1.0, []).append(stepped)
            return [{"params": stepped, "share": share} for share, stepped in by_share.items()]

        self._kernels = [p for p in trained if p.ndim == 4 and min(p.shape[:2]) >= _MIN_MATRIX_SIDE]
        self._matrices = [
            kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1) for kernel in self._kernels
        ]
        others = [p for p in trained if not any(p is kernel for kernel in self._kernels)]
        self._optimizers = [
            torch.optim.Muon(
                groups(zip(self._kernels, self._matrices, strict=True)),
                weight_decay=weight_decay,
                adjust_lr_fn="match_rms_adamw",
            ),
            torch.optim.AdamW(groups(zip(others, others, strict=True)), weight_decay=0.0, fused=True),
        ]

    def step(self, learning_rate: float) -> None:
        nn.utils.clip_grad_norm_(self._model.parameters(), 10.0)
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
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
