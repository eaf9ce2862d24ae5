"""Both of PipeSPO's stages together: their weights, their training, and the intervals that they give."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import nn

from pipesight_models.evaluation.points import LoggedResult, point_precision
from pipesight_models.export.graph import export_graph
from pipesight_models.export.weights import pack_weights, unpack_weights
from pipesight_models.pipespo.folds import Fold
from pipesight_models.pipespo.model import INPUT_NAMES, Architecture, Outputs, PipeSpo, ServedLocalizer
from pipesight_models.pipespo.pretext import train_pretext
from pipesight_models.pipespo.recipe import LocalizerRecipe
from pipesight_models.pipespo.refiner import Refiner, train_refiner
from pipesight_models.pipespo.stage import Stage
from pipesight_models.pipespo.train_points import train_on_points
from pipesight_models.pipespo.videos import LoggedVideo
from pipesight_services.arrays import Array, Floats
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.inference.bundle import Bundle, features_id
from pipesight_services.inference.manifest import LocalizerPart
from pipesight_services.localizer.inputs import window_inputs
from pipesight_services.localizer.proposals import rank_intervals
from pipesight_services.localizer.spans import disjoint
from pipesight_services.localizer.windows import Scored, score_windows

_REFINER_OUTPUTS = ("completeness", "shifts")


def new_part(bundle: Bundle, recipe: LocalizerRecipe) -> LocalizerPart:
    shape = asdict(recipe.architecture)
    return LocalizerPart(
        features_id=features_id(bundle.features), architecture=shape, window=recipe.window, confidence=0
    )


class Networks:
    def __init__(self, example: LoggedVideo, part: LocalizerPart) -> None:
        self.shape = Architecture(**part.architecture)  # type: ignore[arg-type]
        self.part = part
        self.widths = {name: values.shape[1] for name, values in window_inputs(example.rows[:1]).items()}
        self.model, self.refiner = PipeSpo(self.widths, self.shape), Refiner(self.shape.width)

    def load(self, bundle: Bundle) -> None:
        self.model.load_state_dict(unpack_weights(bundle, "localizer"))
        self.refiner.load_state_dict(unpack_weights(bundle, "refiner"))

    def fitted(
        self, fold: Fold, recipe: LocalizerRecipe, run: Path, name: str, report: Callable[[str], None]
    ) -> Networks:
        """A trained copy. It resumes from what `run` holds under `name`."""
        fitted = deepcopy(self)
        stage = Stage(run, name, _identity(self, fold, recipe), report)
        if recipe.pretext_epochs:
            train_pretext(fitted.model.encoder, [*fold.training, *fold.unlabelled], recipe, stage)
        train_on_points(
            fitted.model,
            fold.training,
            recipe,
            stage,
            lambda: point_precision(fitted.results(fold.held_out, refined=False)),
        )
        sure = [video for video in fold.training if not len(video.unsure)] or fold.training
        train_refiner(fitted.refiner, ((fitted.score(one), one) for one in sure), self.part, recipe)
        return averaged([fitted, self], [1 - recipe.kept_share, recipe.kept_share])

    def score(self, video: LoggedVideo) -> Scored:
        scorer = _TorchNetwork(ServedLocalizer(self.model), Outputs._fields)
        return Scored.join(list(score_windows([video.rows], scorer, self.part.window)))

    def ranked(self, video: LoggedVideo, refined: bool = True) -> tuple[Array, Floats]:
        """Spans of rows that may overlap, best first, with their confidences."""
        refiner = _TorchNetwork(self.refiner, _REFINER_OUTPUTS) if refined else None
        return rank_intervals(self.score(video), refiner, self.part)

    def found(self, video: LoggedVideo) -> Array:
        """The spans of rows that a user would be shown."""
        spans, confidences = self.ranked(video)
        return spans[disjoint(spans[confidences >= self.part.confidence])]

    def results(self, videos: Sequence[LoggedVideo], refined: bool = True) -> list[LoggedResult]:
        return [logged_result(video, *self.ranked(video, refined)) for video in videos]

    def files(self) -> dict[str, bytes]:
        regions = {"regions": torch.zeros(2, 5, 3, self.shape.width)}
        return {
            "localizer.safetensors": pack_weights(self.model),
            "localizer.onnx": export_localizer(self.model, self.widths),
            "refiner.safetensors": pack_weights(self.refiner),
            "refiner.onnx": export_graph(self.refiner, regions, _REFINER_OUTPUTS, any_length=True),
        }


def logged_result(video: LoggedVideo, spans: Array, confidences: Floats) -> LoggedResult:
    """The ranked spans that serving would keep, best first, beside the video's points."""
    kept, times = np.sort(disjoint(spans)), video.times
    seen = len(times) / STEPS_PER_SECOND
    return LoggedResult(video.seconds(spans[kept]), confidences[kept], times[video.points], seen)


def averaged(members: Sequence[Networks], shares: Sequence[float]) -> Networks:
    """Copies that were tuned gently from one start stay close enough for their mean to work."""
    mean = deepcopy(members[0])
    for stage in ("model", "refiner"):
        states = [getattr(member, stage).state_dict() for member in members]
        getattr(mean, stage).load_state_dict(
            {
                name: sum(share * one[name] for share, one in zip(shares, states, strict=True))
                for name in states[0]
            }
        )
    return mean


def export_localizer(model: PipeSpo, widths: dict[str, int]) -> bytes:
    examples = {name: torch.zeros(2, 50, widths[name]) for name in INPUT_NAMES}
    return export_graph(ServedLocalizer(model), examples, Outputs._fields, any_length=True)


def _identity(start: Networks, fold: Fold, recipe: LocalizerRecipe) -> dict[str, object]:
    return {
        "data": [video.folder.name for video in (*fold.training, *fold.unlabelled)],
        "log": [(video.points.tolist(), video.unsure.tolist()) for video in fold.training],
        "truth": [video.confirmed.tolist() for video in fold.training if video.complete],
        "starting weights": start.part.files,
        "features": start.part.features_id,
        "switches": start.part.architecture,
        "seed": recipe.seed,
    }


class _TorchNetwork:
    """Lets serving's own code run a network that is still being trained."""

    def __init__(self, module: nn.Module, outputs: Sequence[str]) -> None:
        self._module, self._outputs = module.eval(), outputs

    @torch.no_grad()
    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        device = next(self._module.parameters()).device
        tensors = {
            name: torch.from_numpy(np.asarray(one, np.float32)).to(device) for name, one in inputs.items()
        }
        outputs = self._module(**tensors)
        return {name: one.cpu().numpy() for name, one in zip(self._outputs, outputs, strict=True)}
