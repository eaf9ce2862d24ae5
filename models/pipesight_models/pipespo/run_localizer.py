"""`pipesight train localizer`: from videos and their log to a bundle."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from pipesight_models.evaluation.log import read_log
from pipesight_models.evaluation.points import LoggedResult, best_confidence, score_points
from pipesight_models.export.assemble import write_run_bundle
from pipesight_models.export.graph import export_graph
from pipesight_models.export.provenance import data_sources, run_inputs
from pipesight_models.export.weights import pack_weights, unpack_weights
from pipesight_models.pipespo.model import INPUT_NAMES, Outputs, PipeSpo, ServedLocalizer
from pipesight_models.pipespo.pretext import train_pretext
from pipesight_models.pipespo.recipe import LocalizerRecipe
from pipesight_models.pipespo.refiner import train_refiner
from pipesight_models.pipespo.train_points import train_on_points
from pipesight_models.pipespo.videos import LoggedVideo, load_video
from pipesight_services.errors import InputError
from pipesight_services.features.extractor import LocalFeatureExtractor
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.inference.backend import Network, open_backend
from pipesight_services.inference.bundle import Bundle, features_id
from pipesight_services.inference.manifest import LocalizerPart
from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeNetwork
from pipesight_services.localizer.inputs import window_inputs
from pipesight_services.localizer.proposals import rank_intervals
from pipesight_services.localizer.spans import disjoint
from pipesight_services.localizer.windows import Scored, score_windows


def run_localizer_training(
    videos: Sequence[Path],
    log: Path,
    unlabelled: Sequence[Path],
    terms: str,
    recipe: LocalizerRecipe,
    base: Bundle,
    from_scratch: bool,
    run: Path,
    report: Callable[[str], None],
) -> Bundle:
    times = read_log(log, videos)
    loaded = _load({**{path: [] for path in unlabelled}, **times}, base, run, report)
    logged = [video for path, video in loaded.items() if path in times]
    if sum(bool(len(video.points)) for video in logged) < 2:
        raise InputError(
            f"{log}: defects in at least two videos are needed, one to learn from and one to check"
        )
    training, validation = split_videos(logged, recipe)
    widths = {name: values.shape[1] for name, values in window_inputs(training[0].rows[:1]).items()}

    torch.manual_seed(recipe.seed)
    model = PipeSpo(widths, recipe.architecture)
    shape = asdict(recipe.architecture)
    earlier = base.manifest.localizer
    continued = (
        earlier
        if earlier and not from_scratch and earlier.features_id == features_id(base.features)
        else None
    )
    identity = run_inputs(list(loaded), continued) | {
        "features": features_id(base.features),
        "switches": shape,
        "log": [(video.name, video.points.tolist()) for video in training],
    }
    if continued:
        if continued.architecture != shape:
            raise InputError(
                f"the bundle's localizer has other switches ({continued.architecture}); add --from-scratch"
            )
        model.load_state_dict(unpack_weights(base, "localizer"))
    if recipe.pretext_epochs and (unlabelled or not continued):
        others = [video for path, video in loaded.items() if path not in times]
        train_pretext(model.encoder, [*training, *others], recipe, run, identity, report)
    train_on_points(model, training, recipe, run, identity, report)

    part = LocalizerPart(
        features_id=features_id(base.features),
        architecture=shape,
        window=recipe.window,
        confidence=0,
        trained_on=data_sources(sorted({path.parent for path in loaded}), terms, continued),
        epochs=recipe.epochs + (continued.epochs if continued else 0),
    )
    files = {"localizer.safetensors": pack_weights(model), "localizer.onnx": export_localizer(model, widths)}
    # From here on the exported graphs are used, so the refiner and the threshold fit what is served.
    scorer = OnnxRuntimeNetwork(files["localizer.onnx"])
    report("training the refiner")
    refiner = train_refiner(((_score(video, scorer, part), video.points) for video in training), part, recipe)
    regions = {"regions": torch.zeros(2, 5, 3, recipe.architecture.width)}
    files["refiner.safetensors"] = pack_weights(refiner)
    files["refiner.onnx"] = export_graph(refiner, regions, ["completeness", "shifts"], any_length=True)
    part = _calibrated(part, validation, scorer, OnnxRuntimeNetwork(files["refiner.onnx"]))
    return write_run_bundle(run, base, "localizer", (part, files))


def export_localizer(model: PipeSpo, widths: dict[str, int]) -> bytes:
    examples = {name: torch.zeros(2, 50, widths[name]) for name in INPUT_NAMES}
    return export_graph(ServedLocalizer(model), examples, Outputs._fields, any_length=True)


def split_videos(
    videos: list[LoggedVideo], recipe: LocalizerRecipe
) -> tuple[list[LoggedVideo], list[LoggedVideo]]:
    """Clean and damaged pipes are split apart, so that both sides get defects."""
    random = np.random.default_rng(recipe.seed)
    training, validation = [], []
    for damaged in (True, False):
        group = [video for video in videos if bool(len(video.points)) == damaged]
        group = [group[index] for index in random.permutation(len(group))]
        held = max(round(len(group) * recipe.validation_share), int(damaged))
        validation += group[:held]
        training += group[held:]
    return training, validation


def _load(
    times: dict[Path, list[float]], base: Bundle, run: Path, report: Callable[[str], None]
) -> dict[Path, LoggedVideo]:
    extractor = LocalFeatureExtractor(base.features, open_backend(base))
    cache = run / "features" / features_id(base.features)
    loaded = {}
    for done, (path, points) in enumerate(times.items(), start=1):
        try:
            loaded[path] = load_video(path, points, extractor, cache)
        except InputError as error:
            report(f"{path} is left out: {error}")
        if done % 20 == 0 or done == len(times):
            report(f"features of {done}/{len(times)} videos")
    return loaded


def _score(video: LoggedVideo, scorer: Network, part: LocalizerPart) -> Scored:
    return Scored.join(list(score_windows([video.rows], scorer, part.window)))


def _calibrated(
    part: LocalizerPart, videos: list[LoggedVideo], scorer: Network, refiner: Network
) -> LocalizerPart:
    results = []
    for video in videos:
        spans, confidences = rank_intervals(_score(video, scorer, part), refiner, part)
        kept = disjoint(spans)
        second = STEPS_PER_SECOND
        results.append(
            LoggedResult(
                spans[kept] / second, confidences[kept], video.points / second, len(video.rows) / second
            )
        )
    confidence = best_confidence(results)
    accuracy = {name: round(value, 4) for name, value in asdict(score_points(results, confidence)).items()}
    measured_on = f"{len(videos)} videos held out of training, on which the threshold was chosen"
    return part.model_copy(
        update={"confidence": confidence, "accuracy": accuracy, "measured_on": measured_on}
    )
