"""The self-supervised pretext task: two disturbed views of a video must match, and no other video may."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipesight_models.export.device import mixed_precision, training_device
from pipesight_models.pipespo.crops import pad_batch, random_crop
from pipesight_models.pipespo.layers import Attention
from pipesight_models.pipespo.model import Architecture, Inputs, SequenceEncoder
from pipesight_models.pipespo.recipe import LocalizerRecipe
from pipesight_models.pipespo.stage import Stage, seeded
from pipesight_models.pipespo.videos import LoggedVideo

_SUMMARY_TOKENS, _SUMMARY_LAYERS = 8, 2
_MASKED_SHARE, _SHUFFLED_STEPS, _NOISE = 0.15, 6, 0.3


class VideoEncoder(nn.Module):
    """The sequence encoder, then cross-attention from a few learnt tokens down to one vector."""

    def __init__(self, sequence: SequenceEncoder, shape: Architecture) -> None:
        super().__init__()
        self.sequence = sequence
        self.tokens = nn.Parameter(torch.randn(_SUMMARY_TOKENS, shape.width) * 0.1)
        self.layers = nn.ModuleList(Attention(shape.width, shape.heads) for _ in range(_SUMMARY_LAYERS))

    def forward(self, inputs: Inputs, valid: Tensor) -> Tensor:
        steps, summary = self.sequence(inputs, valid), self.tokens.expand(len(valid), -1, -1)
        for layer in self.layers:
            summary = layer(summary, steps, valid)
        return functional.normalize(summary.float().mean(dim=1), dim=1)


class MomentumContrast(nn.Module):
    queue: Tensor
    queue_videos: Tensor

    def __init__(self, sequence: SequenceEncoder, recipe: LocalizerRecipe, queue_size: int) -> None:
        super().__init__()
        self.recipe = recipe
        self.query = VideoEncoder(sequence, recipe.architecture)
        self.key = deepcopy(self.query).requires_grad_(False)
        self.register_buffer(
            "queue", functional.normalize(torch.randn(queue_size, recipe.architecture.width), dim=1)
        )
        self.register_buffer("queue_videos", torch.full((queue_size,), -1))

    def forward(self, inputs: Inputs, valid: Tensor, videos: Tensor) -> Tensor:
        with mixed_precision(valid.device):
            queries = self.query(disturb(inputs), valid)
            with torch.no_grad():
                for key, query in zip(self.key.parameters(), self.query.parameters(), strict=True):
                    key.lerp_(query, 1 - self.recipe.key_momentum)
                keys = self.key(disturb(inputs), valid)
        # On a small archive the queue often holds the query's own video, which is no negative.
        others = (queries @ self.queue.T).masked_fill(videos[:, None] == self.queue_videos, -torch.inf)
        logits = torch.cat([(queries * keys).sum(dim=1, keepdim=True), others], dim=1)
        self.queue = torch.cat([keys, self.queue])[: len(self.queue)]
        self.queue_videos = torch.cat([videos, self.queue_videos])[: len(self.queue)]
        return -(logits / self.recipe.pretext_temperature).log_softmax(dim=1)[:, 0].mean()


def disturb(inputs: Inputs) -> Inputs:
    """Mask some steps, shuffle steps a little within their neighbourhood, and add noise."""
    batch, length, _ = inputs["static"].shape
    device = inputs["static"].device
    order = (torch.arange(length) + _SHUFFLED_STEPS * torch.rand(length)).argsort().to(device)
    shown = torch.rand(batch, length, 1, device=device) > _MASKED_SHARE
    return {
        name: (steps[:, order] + _NOISE * torch.randn_like(steps[:1])) * shown
        for name, steps in inputs.items()
    }


def train_pretext(
    encoder: SequenceEncoder,
    videos: Sequence[LoggedVideo],
    recipe: LocalizerRecipe,
    stage: Stage,
) -> None:
    seeded(recipe.seed)
    device = training_device()
    contrast = MomentumContrast(encoder, recipe, min(recipe.queue_size, len(videos))).to(device).train()
    parameters = list(contrast.query.parameters())
    groups: list[dict[str, Any]] = [
        {"params": [p for p in parameters if p.ndim > 1], "weight_decay": recipe.pretext_weight_decay},
        {"params": [p for p in parameters if p.ndim <= 1]},
    ]
    optimizer = torch.optim.SGD(groups, momentum=recipe.pretext_momentum)
    checkpoint, curves = stage.open(
        "pretext", recipe.pretext_epochs, {"contrast": contrast, "optimizer": optimizer}
    )
    for epoch in range(checkpoint.restore(recipe.pretext_epochs), recipe.pretext_epochs):
        random = seeded(recipe.seed, epoch, 2)
        total = 0.0
        steps = range(epoch * recipe.steps_per_epoch, (epoch + 1) * recipe.steps_per_epoch)
        for step in curves.track(epoch + 1, steps):
            for group in optimizer.param_groups:
                group["lr"] = recipe.pretext_learning_rate * (
                    1 - step / (recipe.pretext_epochs * recipe.steps_per_epoch)
                )
            chosen = random.integers(len(videos), size=recipe.batch_size)
            inputs, valid = pad_batch([random_crop(videos[i], recipe.window, random) for i in chosen], device)
            loss = contrast(inputs, valid, torch.from_numpy(chosen).to(device))
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 1.0)  # A temperature of 0.01 makes gradients a hundredfold.
            optimizer.step()
            total += loss.item()
        curves.record(epoch + 1, {"loss": total / len(steps)})
        checkpoint.save(epoch + 1)
