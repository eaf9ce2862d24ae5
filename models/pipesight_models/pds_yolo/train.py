"""The detector's training loop."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from pipesight_models.evaluation.detector import DetectorScores, score_detector
from pipesight_models.export.checkpoint import Checkpoint
from pipesight_models.export.device import mixed_precision, training_device
from pipesight_models.feeding import made_ahead, spare_cores
from pipesight_models.pds_yolo.loss import DetectorLoss
from pipesight_models.pds_yolo.model import Changes, DetectorModel
from pipesight_models.pds_yolo.optimizer import DetectorOptimizer
from pipesight_models.pds_yolo.served import ServedDetector, to_network_input
from pipesight_models.pds_yolo.teachers import Teachers, disagreement
from pipesight_models.progress import Curves
from pipesight_models.stills.batches import varied_batches
from pipesight_models.stills.dataset import Stills
from pipesight_models.stills.pasting import Donors

_VALIDATE_EVERY = 3
_LEAST_STEPS = 600


@dataclass(frozen=True)
class DetectorRecipe:
    epochs: int = 15
    size: tuple[int, int] = (320, 256)
    backbone: str | None = None
    """A timm model, in place of PDS-YOLO's own backbone and its switches."""
    changes: Changes = Changes()  # noqa: RUF009 (it is frozen)
    batch_size: int = 32
    learning_rate: float = 2e-3
    backbone_rate: float = 0.3
    weight_decay: float = 0.1
    warmup_steps: int = 100
    decay_share: float = 0.7
    """The rate is flat until this share of the run is left, so a young run can be lengthened."""
    mixed_share: float = 0.3
    """Of the pictures: mosaics of four, or blends of two."""
    pastes: bool = True
    mixed_until: float = 0.85
    """The share of the run after which pictures are neither mixed nor pasted into."""
    label_share: float = 0.15
    """Of the loss, where there are teachers."""
    average_decay: float = 0.995
    confidence: float = 0.25
    seed: int = 0

    def steps(self, still_count: int) -> int:
        return -(-still_count // self.batch_size)

    def long_enough(self, still_count: int) -> DetectorRecipe:
        return replace(self, epochs=max(self.epochs, min(_LEAST_STEPS // self.steps(still_count), 100)))


def train_detector(
    model: DetectorModel,
    stills: Stills,
    recipe: DetectorRecipe,
    run: Path,
    inputs: dict[str, object],
    report: Callable[[str], None],
    teachers: Sequence[nn.Module] = (),
) -> DetectorModel:
    """Train from `model`, or from the checkpoint in `run` if there is one.

    It ends with the averaged weights that validated best: on few stills, a long run passes its peak.
    """
    device = training_device()
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    steps = recipe.steps(len(stills.train))
    decay = min(recipe.average_decay, 1 - 1 / _short_share(steps * recipe.epochs))
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    best = _Best(model)
    optimizer = DetectorOptimizer(model, recipe.weight_decay, recipe.backbone_rate)
    identity = inputs | {"size": recipe.size, "classes": stills.labels, "switches": asdict(recipe.changes)}
    identity["backbone"] = recipe.backbone
    parts = {"model": model, "average": average, "optimizer": optimizer, "best": best}
    checkpoint = Checkpoint(run / "checkpoint.pt", identity, parts)
    curves = Curves(run, "detector", recipe.epochs, report)
    criterion, school = DetectorLoss(model), Teachers(teachers, device)
    donors = Donors(stills) if recipe.pastes else None

    for epoch in range(checkpoint.restore(recipe.epochs), recipe.epochs):
        model.train()
        random = np.random.default_rng([recipe.seed, epoch])
        mixing = (recipe.mixed_share, donors) if epoch < recipe.mixed_until * recipe.epochs else (0.0, None)
        makers = varied_batches(stills.train, recipe.size, recipe.batch_size, random, *mixing)
        batches = made_ahead(makers, spare_cores(device))
        total = 0.0
        for step, (images, boxes, plain) in enumerate(curves.track(epoch + 1, batches, steps), epoch * steps):
            with mixed_precision(device):
                raw = model(to_network_input(torch.from_numpy(images).to(device)))
                if teachers:
                    taught = school.answer(to_network_input(torch.from_numpy(plain).to(device)), random)
            loss = criterion(raw, boxes)
            if teachers:
                loss = torch.lerp(disagreement(raw, taught), loss, recipe.label_share)
            loss.backward()
            optimizer.step(_learning_rate(recipe, step, steps * recipe.epochs))
            average.update_parameters(model)
            total += loss.item()
        values = {"loss": total / steps}
        if stills.val and (recipe.epochs - 1 - epoch) % _VALIDATE_EVERY == 0:
            values["mAP50"] = validate(average.module, stills, recipe).map50  # type: ignore[arg-type]
        if "mAP50" in values or not stills.val:
            best.offer(average.module, values.get("mAP50", 0.0))
        checkpoint.save(epoch + 1)
        curves.record(epoch + 1, values)
    model.load_state_dict(best.model.state_dict())
    return model.cpu().eval()


class _Best(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model, self.score = deepcopy(model), nn.Buffer(torch.zeros((), dtype=torch.float64))

    def offer(self, model: nn.Module, score: float) -> None:
        if score >= self.score:
            self.model.load_state_dict(model.state_dict())
            self.score.fill_(score)


def validate(model: DetectorModel, stills: Stills, recipe: DetectorRecipe) -> DetectorScores:
    found = ServedDetector(model).predict(stills.val, recipe.size)[0]
    return score_detector(found, [still.boxes for still in stills.val], stills.labels, recipe.confidence)


def _short_share(steps: int) -> float:
    """The most steps that warming up or averaging may take, or a short run would end where it began."""
    return max(steps / 10, 1)


def _learning_rate(recipe: DetectorRecipe, step: int, steps: int) -> float:
    rising = (step + 1) / min(recipe.warmup_steps, _short_share(steps))
    falling = (1 - step / steps) / recipe.decay_share
    return recipe.learning_rate * min(rising, 1.0, falling)
