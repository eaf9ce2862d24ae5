"""Tunes the static classifier from ImageNet to sewer stills."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from pipesight_models.evaluation.precision import average_precision
from pipesight_models.export.checkpoint import Checkpoint
from pipesight_models.export.device import mixed_precision, training_device
from pipesight_models.feeding import made_ahead, spare_cores
from pipesight_models.pipespo.backbones import StaticClassifier
from pipesight_models.progress import Curves
from pipesight_models.stills.batches import plain_batches, varied_batches
from pipesight_models.stills.dataset import Stills
from pipesight_services.arrays import Array
from pipesight_services.detector.boxes import Boxes


@dataclass(frozen=True)
class ClassifierRecipe:
    epochs: int = 5
    static_backbone: str = "mobilenetv3_large_100.ra_in1k"
    dynamic_backbone: str = "mobilenetv3_small_100.lamb_in1k"
    size: tuple[int, int] = (224, 224)
    llh_scale: float = 1 / 32
    batch_size: int = 32
    learning_rate: float = 4e-4
    head_rate_factor: float = 10.0
    frozen_share: float = 0.5
    """The early layers stay ImageNet's: they cost the most to train, and carry over between cameras."""
    seed: int = 0


def train_classifier(
    model: StaticClassifier,
    stills: Stills,
    recipe: ClassifierRecipe,
    run: Path,
    inputs: dict[str, object],
    report: Callable[[str], None],
) -> StaticClassifier:
    device = training_device()
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    layers = [module for module in model.backbone.modules() if list(module.parameters(recurse=False))]
    frozen = torch.nn.ModuleList(layers[: int(len(layers) * recipe.frozen_share)]).requires_grad_(False)
    tuned = [parameter for parameter in model.backbone.parameters() if parameter.requires_grad]
    groups = [{"params": tuned}, {"params": list(model.head.parameters())}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    identity = inputs | {"size": recipe.size, "classes": stills.labels, "backbone": recipe.static_backbone}
    checkpoint = Checkpoint(run / "checkpoint.pt", identity, {"model": model, "optimizer": optimizer})
    steps = -(-len(stills.train) // recipe.batch_size)
    curves = Curves(run, "features", recipe.epochs, report)

    for epoch in range(checkpoint.restore(recipe.epochs), recipe.epochs):
        model.train()
        frozen.eval()
        random = np.random.default_rng([recipe.seed, epoch])
        makers = varied_batches(stills.train, recipe.size, recipe.batch_size, random)
        batches = made_ahead(makers, spare_cores(device))
        total = 0.0
        for step, (images, boxes, _) in enumerate(curves.track(epoch + 1, batches, steps), epoch * steps):
            rate = recipe.learning_rate * min((step + 1) / 30, 1 - step / (steps * recipe.epochs))
            optimizer.param_groups[0]["lr"] = rate
            optimizer.param_groups[1]["lr"] = rate * recipe.head_rate_factor
            with mixed_precision(device):
                logits = model.head(model.features(torch.from_numpy(images).to(device)))
            targets = torch.from_numpy(_present(boxes, len(stills.labels))).to(device)
            loss = functional.binary_cross_entropy_with_logits(logits.float(), targets.float())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        curves.record(epoch + 1, {"loss": total / steps})
        checkpoint.save(epoch + 1)
    return model.cpu().eval()


@torch.no_grad()
def picture_level_map(model: StaticClassifier, stills: Stills, size: tuple[int, int]) -> float:
    """Mean over classes of the average precision with which validation stills are ranked."""
    scores = np.vstack([model(torch.from_numpy(images))[1] for images in plain_batches(stills.val, size, 8)])
    present = _present([still.boxes for still in stills.val], len(stills.labels))
    columns = zip(scores.T, present.T, strict=True)
    return float(
        np.mean([average_precision(s, hits, hits.sum()) for s, hits in columns if hits.any()] or [0])
    )


def _present(batch: list[Boxes], class_count: int) -> Array:
    return np.array([np.isin(np.arange(class_count), boxes.classes) for boxes in batch])
