"""Distillation: several trained detectors are better together, and one can learn to answer as they do."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

# As Ultralytics weighs the same parts of its own loss.
_CLASS_WEIGHT, _OVERLAP_WEIGHT, _EDGE_WEIGHT = 0.5, 7.5, 1.5
_PRESENCE_WEIGHT = 0.5
_LEAST_TAUGHT = 0.02
_MIRRORED_EDGES = [2, 1, 0, 3]


class Teachers:
    """They must have the student's classes and grid of candidates."""

    def __init__(self, models: Sequence[nn.Module], device: torch.device) -> None:
        self._models = nn.ModuleList(models).eval()
        self._models.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.no_grad()
    def answer(self, images: Tensor, random: np.random.Generator) -> dict[str, Tensor]:
        """One teacher for each picture, which may see it mirrored. Over a run, that teaches their mean."""
        answers = []
        shares = images.tensor_split(min(len(self._models), len(images)))
        for teacher, share in zip(random.permutation(len(self._models)), shares, strict=False):
            mirrored = random.random() < 0.5
            raw = self._models[teacher](share.flip(-1) if mirrored else share)[1]
            answers.append(_mirror(raw) if mirrored else raw)
        return {
            name: torch.cat([one[name] for one in answers]).float() for name in ("scores", "boxes", "present")
        }


def disagreement(student: dict[str, Tensor], taught: dict[str, Tensor]) -> Tensor:
    chances = taught["scores"].sigmoid()
    classes = functional.binary_cross_entropy_with_logits(student["scores"].float(), chances, reduction="sum")
    weights = chances.sum(dim=1)
    likely = weights >= _LEAST_TAUGHT
    # Each of a box's four edges is a distribution over its distance from the candidate.
    edges, wanted = (
        raw["boxes"].transpose(1, 2)[likely].float().unflatten(1, (4, -1)) for raw in (student, taught)
    )
    edge = -(wanted.softmax(-1) * edges.log_softmax(-1)).sum(-1).mean(-1)
    boxes = weights[likely] @ (_OVERLAP_WEIGHT * (1 - _overlap(edges, wanted)) + _EDGE_WEIGHT * edge)
    presence = functional.binary_cross_entropy_with_logits(
        student["present"].float(), taught["present"].sigmoid(), reduction="sum"
    )
    total: Tensor = (_CLASS_WEIGHT * classes + boxes) / weights.sum().clamp(min=1)
    return total + _PRESENCE_WEIGHT * presence / len(chances)


def _overlap(first: Tensor, second: Tensor) -> Tensor:
    reaches = [edges.softmax(-1) @ torch.arange(edges.shape[-1]).to(edges) for edges in (first, second)]
    one, other, shared = (
        (reach[:, :2] + reach[:, 2:]).prod(-1) for reach in (*reaches, torch.minimum(*reaches))
    )
    return shared / (one + other - shared + 1e-6)


def _mirror(raw: dict[str, Tensor]) -> dict[str, Tensor]:
    grids = [level.shape[2:] for level in raw["feats"]]
    levels = torch.arange(raw["scores"].shape[-1]).split([grid.numel() for grid in grids])
    opposite = torch.cat(
        [level.view(grid).flip(1).flatten() for level, grid in zip(levels, grids, strict=True)]
    )
    boxes = raw["boxes"].unflatten(1, (4, -1))[:, _MIRRORED_EDGES].flatten(1, 2)
    return raw | {"scores": raw["scores"][..., opposite], "boxes": boxes[..., opposite]}
