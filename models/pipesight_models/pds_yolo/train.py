"""The detector's training loop."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from pipesight_models.evaluation.detector import SCORING_CONFIDENCE, DetectorScores, score_detector
from pipesight_models.export.checkpoint import Checkpoint
from pipesight_models.export.device import mixed_precision, training_device
from pipesight_models.pds_yolo.model import Changes, PdsYolo, ServedDetector, to_network_input
from pipesight_models.pds_yolo.optimizer import DetectorOptimizer
from pipesight_models.stills.batches import plain_batches, varied_batches
from pipesight_models.stills.dataset import Stills
from pipesight_services.detector.boxes import Boxes
from pipesight_services.detector.decode import decode_boxes


@dataclass(frozen=True)
class DetectorRecipe:
    epochs: int = 60
    size: tuple[int, int] = (320, 256)
    changes: Changes = Changes()  # noqa: RUF009 (it is frozen)
    batch_size: int = 32
    learning_rate: float = 3e-3
    weight_decay: float = 0.1
    warmup_steps: int = 100
    decay_share: float = 0.6
    """The rate is flat until this share of the run is left, so a young run can be lengthened."""
    mosaic_share: float = 0.3
    mosaic_until: float = 0.85
    average_decay: float = 0.995
    confidence: float = 0.25
    overlap: float = 0.6
    seed: int = 0


def train_detector(
    model: PdsYolo,
    stills: Stills,
    recipe: DetectorRecipe,
    run: Path,
    inputs: dict[str, object],
    report: Callable[[str], None],
) -> PdsYolo:
    """Train from `model`, or from the checkpoint in `run` if there is one. Returns the averaged weights."""
    device = training_device()
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(recipe.average_decay), use_buffers=True)
    optimizer = DetectorOptimizer(model, recipe.weight_decay)
    identity = inputs | {"size": recipe.size, "classes": stills.labels, "switches": asdict(recipe.changes)}
    parts = {"model": model, "average": average, "optimizer": optimizer}
    checkpoint = Checkpoint(run / "checkpoint.pt", identity, parts)  # type: ignore[arg-type]
    criterion = model.init_criterion()
    steps = -(-len(stills.train) // recipe.batch_size)

    for epoch in range(checkpoint.restore(recipe.epochs), recipe.epochs):
        model.train()
        random = np.random.default_rng([recipe.seed, epoch])
        mosaic_share = recipe.mosaic_share if epoch < recipe.mosaic_until * recipe.epochs else 0.0
        batches = varied_batches(stills.train, recipe.size, recipe.batch_size, random, mosaic_share)
        total = 0.0
        for step, (images, boxes) in enumerate(batches, start=epoch * steps):
            with mixed_precision(device):
                raw = model(to_network_input(torch.from_numpy(images).to(device)))
            # bfloat16 cannot place a box to a pixel, so the loss is taken in float32.
            raw = {"boxes": raw["boxes"].float(), "scores": raw["scores"].float(), "feats": raw["feats"]}
            raw["feats"] = [level[:0].float() for level in raw["feats"]]
            loss = criterion(raw, _targets(boxes))[0].sum() / len(images)
            loss.backward()
            optimizer.step(_learning_rate(recipe, step, steps * recipe.epochs))
            average.update_parameters(model)
            total += loss.item()
        checkpoint.save(epoch + 1)
        line = f"epoch {epoch + 1}/{recipe.epochs}: loss {total / steps:.3f}"
        if stills.val and (epoch + 1) % 5 == 0:
            line += f", mAP50 {validate(average.module, stills, recipe).map50:.3f}"  # type: ignore[arg-type]
        report(line)
    model.load_state_dict(average.module.state_dict())
    return model.cpu().eval()


@torch.no_grad()
def validate(model: PdsYolo, stills: Stills, recipe: DetectorRecipe) -> DetectorScores:
    served, device = ServedDetector(model).eval(), next(model.parameters()).device
    found = []
    for images, _ in plain_batches(stills.val, recipe.size, 8):
        corners, scores = (part.cpu().numpy() for part in served(torch.from_numpy(images).to(device)))
        found += [
            decode_boxes(*pair, SCORING_CONFIDENCE, recipe.overlap)
            for pair in zip(corners, scores, strict=True)
        ]
    return score_detector(found, [still.boxes for still in stills.val], stills.labels, recipe.confidence)


def _learning_rate(recipe: DetectorRecipe, step: int, steps: int) -> float:
    rising, falling = (step + 1) / recipe.warmup_steps, (1 - step / steps) / recipe.decay_share
    return recipe.learning_rate * min(rising, 1.0, falling)


def _targets(batch: list[Boxes]) -> dict[str, Tensor]:
    corners = torch.from_numpy(np.concatenate([boxes.corners for boxes in batch]))
    return {
        "batch_idx": torch.cat([torch.full((len(boxes),), float(i)) for i, boxes in enumerate(batch)]),
        "cls": torch.from_numpy(np.concatenate([boxes.classes for boxes in batch])).float(),
        "bboxes": torch.cat([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]], dim=1),
    }
