"""Point-supervised training: from one logged time per defect to a score for every step."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from pipesight_models.export.device import mixed_precision, training_device
from pipesight_models.pipespo.crops import Crop, pad_batch, random_crop
from pipesight_models.pipespo.mining import mine_labels
from pipesight_models.pipespo.model import Outputs, PipeSpo
from pipesight_models.pipespo.prototypes import BACKGROUND, DEFECT, PrototypeMemory
from pipesight_models.pipespo.recipe import LocalizerRecipe
from pipesight_models.pipespo.stage import Stage, seeded
from pipesight_models.pipespo.videos import LoggedVideo

_SEEDING_VIDEOS, _SEEDING_STRIDE = 200, 15


def train_on_points(
    model: PipeSpo,
    videos: Sequence[LoggedVideo],
    recipe: LocalizerRecipe,
    stage: Stage,
    validate: Callable[[], float],
) -> None:
    device = training_device()
    model.to(device)
    memory = model.decoder.memory if model.decoder else None
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=recipe.weight_decay, fused=True)
    checkpoint, curves = stage.open("localizer", recipe.epochs, {"model": model, "optimizer": optimizer})
    finished = checkpoint.restore(recipe.epochs)
    if memory and not finished and not recipe.kept_share:
        _seed_prototypes(model, memory, videos, recipe)

    for epoch in range(finished, recipe.epochs):
        model.train()
        random = seeded(recipe.seed, epoch, 1)
        total = 0.0
        steps = range(epoch * recipe.steps_per_epoch, (epoch + 1) * recipe.steps_per_epoch)
        for step in curves.track(epoch + 1, steps):
            left = 1 - step / (recipe.epochs * recipe.steps_per_epoch)
            optimizer.param_groups[0]["lr"] = recipe.learning_rate * min(
                (step + 1) / recipe.warmup_steps, 1, 2 * left
            )
            length = int(recipe.window * random.choice([0.25, 0.5, 0.75, 1, 1]))
            crops = [
                random_crop(videos[i], length, random)
                for i in random.integers(len(videos), size=recipe.batch_size)
            ]
            with mixed_precision(device):
                outputs = model(*pad_batch(crops, device))
            masks = mined_masks(outputs, crops, recipe)
            loss = point_loss(outputs, masks, memory, recipe)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            if memory:
                for kind, mask in enumerate(masks):
                    memory.update(kind, outputs.embedding[mask], recipe.prototype_momentum)
            total += loss.item()
        curves.record(epoch + 1, {"loss": total / len(steps), "held-out point AP": validate()})
        checkpoint.save(epoch + 1)
    model.cpu().eval()


def point_loss(
    outputs: Outputs, masks: Tensor, memory: PrototypeMemory | None, recipe: LocalizerRecipe
) -> Tensor:
    """The paper's focal and prototype terms. `masks` holds the defect steps, then the background steps."""
    right_answers = {
        DEFECT: (outputs.score, 1 - outputs.background),
        BACKGROUND: (1 - outputs.score, outputs.background),
    }
    loss = outputs.score.new_zeros(())
    for kind, answers in right_answers.items():
        right = torch.stack([answer[masks[kind]] for answer in answers]).clamp(1e-6, 1)
        losses = recipe.focal_weights[kind] * (-((1 - right) ** recipe.focal_exponent) * right.log()).sum(
            dim=0
        )
        if memory:
            contrast = memory.contrastive_loss(
                kind, outputs.embedding[masks[kind]], recipe.prototype_temperature
            )
            losses = losses + recipe.prototype_weights[kind] * contrast
        loss = loss + losses.sum() / max(len(losses), 1)
    return loss


def mined_masks(outputs: Outputs, crops: Sequence[Crop], recipe: LocalizerRecipe) -> Tensor:
    background = outputs.background.detach().cpu().numpy()
    masks = np.zeros((2, *background.shape), bool)
    for index, crop in enumerate(crops):
        if crop.complete:
            masks[BACKGROUND, index, : len(crop)] = True
        else:
            masks[:, index, : len(crop)] = mine_labels(background[index, : len(crop)], crop.points, recipe)
        masks[BACKGROUND, index, : len(crop)] &= ~(crop.unsure | crop.confirmed)
        masks[DEFECT, index, : len(crop)] |= crop.confirmed
    return torch.from_numpy(masks).to(outputs.score.device)


@torch.no_grad()
def _seed_prototypes(
    model: PipeSpo, memory: PrototypeMemory, videos: Sequence[LoggedVideo], recipe: LocalizerRecipe
) -> None:
    model.eval()
    random = seeded(recipe.seed)
    defects: list[Tensor] = []
    clean: list[Tensor] = []
    mixed: list[Tensor] = []
    for index in random.permutation(len(videos))[:_SEEDING_VIDEOS]:
        crop = random_crop(videos[index], recipe.window, random)
        embedding = model.encoder(*pad_batch([crop], memory.prototypes.device))[0]
        defects.append(embedding[crop.points[(crop.points >= 0) & (crop.points < len(crop))]])
        (mixed if len(crop.points) or crop.unsure.any() else clean).append(embedding[::_SEEDING_STRIDE])
    # An archive may hold no clean pipe, but most of any video is background.
    for kind, embeddings in ((DEFECT, torch.cat(defects)), (BACKGROUND, torch.cat(clean or mixed))):
        if len(embeddings):
            memory.cluster(kind, embeddings)
