"""PipeSPO's second stage, after HR-Pro: how complete a candidate interval is, and where its ends belong."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pipesight_models.pipespo.mining import mine_labels
from pipesight_models.pipespo.recipe import LocalizerRecipe
from pipesight_models.pipespo.stage import seeded
from pipesight_models.pipespo.videos import LoggedVideo
from pipesight_services.arrays import Array, Floats
from pipesight_services.inference.manifest import LocalizerPart
from pipesight_services.localizer.proposals import pool_regions, propose
from pipesight_services.localizer.spans import contains, runs, span_iou
from pipesight_services.localizer.windows import Scored

_MAX_SHIFT = 0.25  # Of the candidate's length: it cannot see beyond its flanks.
_MAX_CANDIDATES = 1000


class Refiner(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.completeness = nn.Sequential(
            nn.Linear(3 * width, width), nn.ReLU(), nn.Dropout(0.7), *_head(width)
        )
        self.start, self.end = nn.Sequential(*_head(width)), nn.Sequential(*_head(width))

    def forward(self, regions: Tensor) -> tuple[Tensor, Tensor]:
        left, inner, right = regions.unbind(-2)
        completeness = self.completeness(torch.cat([inner - left, inner, inner - right], dim=-1))[..., 0]
        return completeness.sigmoid(), _MAX_SHIFT * torch.cat(
            [self.start(left), self.end(right)], dim=-1
        ).tanh()


def _head(width: int) -> list[nn.Module]:
    last = nn.Linear(width // 2, 1)
    for parameter in last.parameters():
        nn.init.zeros_(parameter)  # Untrained, it moves no boundary.
    return [nn.Linear(width, width // 2), nn.ReLU(), last]


def reliable_intervals(spans: Array, contrasts: Floats, points: Array) -> Array:
    """For each point, the best candidate that holds it, and if possible no other point."""
    inside = contains(spans, points) & (contrasts > 0)[:, None]
    alone = inside & (inside.sum(axis=1, keepdims=True) == 1)
    eligible = np.where(alone.any(axis=0), alone, inside)
    return spans[[np.where(column, contrasts, -np.inf).argmax() for column in eligible.T if column.any()]]


def _examples(
    scored: Scored,
    video: LoggedVideo,
    part: LocalizerPart,
    recipe: LocalizerRecipe,
    random: np.random.Generator,
) -> tuple[Array, ...]:
    """Regions, each one's best overlap with a reliable interval, and that interval in its own units."""
    spans, contrasts = propose(scored, part)
    reliable = video.confirmed if len(video.confirmed) else reliable_intervals(spans, contrasts, video.points)
    background = runs(mine_labels(scored.background, video.points, recipe)[1])
    if len(background):
        pieces = random.choice(background, len(spans) // 2)
        ends = np.sort(random.integers(pieces[:, :1], pieces[:, 1:], (len(pieces), 2)), axis=1)
        spans = np.vstack([spans, ends + np.array([0, 1])])
    spans = random.permutation(spans)[:_MAX_CANDIDATES]
    reliable = reliable if len(reliable) else np.zeros((1, 2))
    overlaps = span_iou(spans, reliable)
    targets = (reliable[overlaps.argmax(axis=1)] - spans[:, :1]) / np.diff(spans, axis=1)
    return pool_regions(spans, scored.embedding, part.flank_share), overlaps.max(axis=1), targets


def train_refiner(
    refiner: Refiner,
    videos: Iterable[tuple[Scored, LoggedVideo]],
    part: LocalizerPart,
    recipe: LocalizerRecipe,
) -> None:
    """`videos` pairs the first stage's outputs with their video."""
    random = seeded(recipe.seed, 3)
    columns = zip(*(_examples(scored, video, part, recipe, random) for scored, video in videos), strict=True)
    regions, overlaps, targets = (torch.from_numpy(np.concatenate(column)).float() for column in columns)
    near = overlaps >= recipe.refiner_overlap
    refiner.train()
    optimizer = torch.optim.AdamW(
        refiner.parameters(),
        recipe.refiner_learning_rate,
        weight_decay=recipe.refiner_weight_decay,
        fused=True,
    )
    for _ in range(recipe.refiner_epochs if near.any() else 0):
        far_share = near.sum() / (~near).sum().clamp(min=1)
        chosen = torch.nonzero(near | (torch.rand(len(near)) < far_share))[:, 0]
        for batch in chosen[torch.randperm(len(chosen))].split(recipe.refiner_batch_size):
            completeness, shifts = refiner(regions[batch])
            moved, target = shifts + torch.tensor([0.0, 1.0]), targets[batch]
            shared = moved[:, 1].minimum(target[:, 1]) - moved[:, 0].maximum(target[:, 0])
            iou = shared / (moved[:, 1].maximum(target[:, 1]) - moved[:, 0].minimum(target[:, 0]))
            boundary = functional.smooth_l1_loss(iou, torch.ones_like(iou), reduction="none")[near[batch]]
            loss = functional.smooth_l1_loss(completeness, overlaps[batch]) + boundary.sum() / max(
                len(boundary), 1
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    refiner.eval()
