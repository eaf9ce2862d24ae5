"""Temporal building blocks. `valid` marks the steps that are not padding, and reaches every one of them."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def positions(steps: Tensor) -> Tensor:
    """Sinusoidal encoding for a (batch, length, width) sequence."""
    length, width = steps.shape[1], steps.shape[2]
    rates = 10000 ** -(torch.arange(width // 2, device=steps.device) / (width // 2))
    angles = torch.arange(length, device=steps.device)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def surroundings(steps: Tensor, valid: Tensor | None, reaches: tuple[int, ...]) -> Tensor:
    """Beside each step, the mean of so many steps before it, and after it. Past the ends there are zeros."""
    columns = (steps if valid is None else steps * valid[..., None]).transpose(1, 2)
    parts = [columns]
    for reach in reaches:
        means = functional.avg_pool1d(functional.pad(columns, (reach, reach)), reach, stride=1)
        parts += [means[..., : -reach - 1], means[..., reach + 1 :]]
    return torch.cat(parts, dim=1).transpose(1, 2)


class Attention(nn.Module):
    """Pre-norm attention with a residual: to the sequence itself, or to `memory`."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))

    def forward(self, steps: Tensor, memory: Tensor | None = None, valid: Tensor | None = None) -> Tensor:
        normed = self.norm(steps)
        source = normed if memory is None else memory
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in (self.query(normed), self.key(source), self.value(source))
        )
        mask = None if valid is None else valid[:, None, None]
        attended = functional.scaled_dot_product_attention(query, key, value, mask)
        update: Tensor = self.out(attended.transpose(1, 2).flatten(2))
        return steps + update


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width)
        )

    def forward(self, steps: Tensor) -> Tensor:
        update: Tensor = self.layers(steps)
        return steps + update


class Neighbourhood(nn.Module):
    """Width-3 convolutions at growing dilations. On little data, attention is slow to learn what is near."""

    def __init__(self, width: int, hidden: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.narrow, self.widen = nn.Linear(width, hidden), nn.Linear(hidden, width)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(hidden, hidden, 3, padding=d, dilation=d) for d in dilations
        )

    def forward(self, steps: Tensor, valid: Tensor | None) -> Tensor:
        hidden = self.narrow(self.norm(steps)).transpose(1, 2)
        for convolution in self.convolutions:
            hidden = hidden + functional.relu(
                convolution(hidden if valid is None else hidden * valid[:, None])
            )
        update: Tensor = self.widen(hidden.transpose(1, 2))
        return steps + update
