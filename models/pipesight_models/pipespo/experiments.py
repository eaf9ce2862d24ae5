"""`pipesight experiment localizer`: the paper's comparison and its ablations, on cached features."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from pipesight_models.evaluation.intervals import read_segments
from pipesight_models.evaluation.points import best_confidence
from pipesight_models.evaluation.trials import Trial, TruthSet
from pipesight_models.pipespo.archive import ArchiveSource, open_archive
from pipesight_models.pipespo.folds import Fold, split_by_pipe
from pipesight_models.pipespo.networks import Networks, logged_result, new_part
from pipesight_models.pipespo.recipe import LocalizerRecipe
from pipesight_models.pipespo.videos import LoggedVideo, load_videos
from pipesight_services.arrays import Array, Floats
from pipesight_services.errors import InputError
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.inference.bundle import Bundle, features_id, sha256
from pipesight_services.localizer.spans import runs, soft_nms

Rank = Callable[[LoggedVideo], tuple[Array, Floats]]

_FULL, _UNREFINED, _FRAMES = "PipeSPO", "without refinement", "frame classifier"
_FRAME_THRESHOLDS = np.arange(1, 10) / 10
_FRAME_SMOOTHING = 2 * STEPS_PER_SECOND + 1


def run_experiments(
    source: ArchiveSource,
    test_videos: Sequence[Path],
    truth: Path,
    recipe: LocalizerRecipe,
    seeds: int,
    bundle: Bundle,
    run: Path,
    report: Callable[[str], None],
) -> dict[str, list[Trial]]:
    """Each model's trials, by seed. All start from scratch. Finished trials are read back from `run`."""
    if shared := {p.resolve() for p in test_videos} & {
        p.resolve() for p in (*source.videos, *source.unlabelled)
    }:
        raise InputError(f"{min(shared)} is both a training video and a test video")
    segments = read_segments(truth)
    if unknown := [path for path in test_videos if path.stem not in segments]:
        raise InputError(f"{truth} says nothing of {unknown[0]}")
    archive = open_archive(source, bundle, report).placed({}, report)
    tests = list(load_videos(test_videos, bundle, source.cache, report).values())
    test_set = TruthSet(
        {path.stem: segments[path.stem] for path in test_videos},
        {video.path.stem: len(video.times) / STEPS_PER_SECOND for video in tests},
    )
    inputs = [
        (v.folder.name, v.pipe, v.points.tolist()) for v in (*archive.logged, *archive.unlabelled, *tests)
    ]
    identity = sha256(repr((inputs, test_set, recipe, features_id(bundle.features))).encode())

    trials: dict[str, list[Trial]] = {}
    for seed in range(seeds):
        fold = split_by_pipe(archive.logged, archive.unlabelled, round(1 / recipe.validation_share), seed)[0]
        for name, variant in _variants(replace(recipe, seed=seed)):
            folder = run / f"{name.replace(' ', '-').lower()}-{seed}"
            if (finished := _read(folder, identity)) is None:
                report(f"{name}, seed {seed}")
                rankers = _rankers(name, variant, fold, bundle, folder, report)
                finished = {one: _trial(rank, fold, tests, test_set) for one, rank in rankers.items()}
                _write(folder, identity, finished)
            for one, trial in finished.items():
                trials.setdefault(one, []).append(trial)
    return {name: trials[name] for name in sorted(trials, key=lambda name: name == _UNREFINED)}


def _variants(recipe: LocalizerRecipe) -> Iterator[tuple[str, LocalizerRecipe | None]]:
    shape = recipe.architecture
    yield _FULL, recipe
    yield _FRAMES, None
    yield "without dynamic features", replace(recipe, architecture=replace(shape, dynamic=False))
    yield "without pretext", replace(recipe, pretext_epochs=0)
    yield "without prototypes", replace(recipe, architecture=replace(shape, prototypes=0))
    yield "without motion", replace(recipe, architecture=replace(shape, motion=False))
    yield "without positions", replace(recipe, architecture=replace(shape, positions=False))


def _rankers(
    name: str,
    recipe: LocalizerRecipe | None,
    fold: Fold,
    bundle: Bundle,
    folder: Path,
    report: Callable[[str], None],
) -> dict[str, Rank]:
    if recipe is None:
        return {name: lambda video: rank_by_frames(video.rows.classes)}
    torch.manual_seed(recipe.seed)
    fitted = Networks(fold.training[0], new_part(bundle, recipe)).fitted(fold, recipe, folder, "", report)
    unrefined: dict[str, Rank] = {_UNREFINED: partial(fitted.ranked, refined=False)} if name == _FULL else {}
    return {name: fitted.ranked, **unrefined}


def rank_by_frames(classes: Floats) -> tuple[Array, Floats]:
    """The paper's baseline: runs of frames that the static classifier calls defective, at many thresholds."""
    padded = np.pad(classes.max(axis=1).astype(np.float32), _FRAME_SMOOTHING // 2, mode="edge")
    score = np.convolve(padded, np.full(_FRAME_SMOOTHING, 1 / _FRAME_SMOOTHING), mode="valid")
    spans = np.unique(np.concatenate([runs(score > least) for least in _FRAME_THRESHOLDS]), axis=0)
    return soft_nms(spans, np.array([score[start:end].mean() for start, end in spans]), sigma=0.3, floor=0.02)


def _trial(rank: Rank, fold: Fold, tests: Sequence[LoggedVideo], test_set: TruthSet) -> Trial:
    confidence = best_confidence([logged_result(video, *rank(video)) for video in fold.held_out])
    ranked = {video: rank(video) for video in tests}
    found = {video.path.stem: (video.seconds(spans), scores) for video, (spans, scores) in ranked.items()}
    return test_set.judge(found, confidence)


def _read(folder: Path, identity: str) -> dict[str, Trial] | None:
    if not (folder / "trials.json").exists():
        return None
    saved = json.loads((folder / "trials.json").read_bytes())
    if saved["identity"] != identity:
        raise InputError(f"{folder.parent} holds a run with other data or settings; choose a new --out")
    return {name: Trial(**fields) for name, fields in saved["trials"].items()}


def _write(folder: Path, identity: str, trials: dict[str, Trial]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    saved = {"format_version": 1, "identity": identity, "trials": {k: asdict(v) for k, v in trials.items()}}
    (folder / "trials.partial").write_text(json.dumps(saved, indent=1))
    (folder / "trials.partial").replace(folder / "trials.json")
    for checkpoint in folder.glob("*.pt"):  # Some 50 MB a trial, and needed only to resume it.
        checkpoint.unlink()
