"""`pipesight train localizer`: from videos and their log to a bundle."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from pipesight_models.evaluation.points import LoggedResult, point_precision, score_points
from pipesight_models.evaluation.thresholds import calibrate
from pipesight_models.export.assemble import packed_parts, write_run_bundle
from pipesight_models.export.device import training_device
from pipesight_models.export.provenance import data_sources
from pipesight_models.pipespo.archive import Archive, ArchiveSource, open_archive
from pipesight_models.pipespo.folds import Fold, split_by_pipe, write_split
from pipesight_models.pipespo.mining import confirmed_spans
from pipesight_models.pipespo.networks import Networks, averaged, new_part
from pipesight_models.pipespo.recipe import LocalizerRecipe
from pipesight_models.progress import tracked
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.inference.bundle import Bundle, features_id
from pipesight_services.inference.manifest import LocalizerPart


def run_localizer_training(
    source: ArchiveSource,
    terms: str,
    recipe: LocalizerRecipe,
    base: Bundle,
    from_scratch: bool,
    run: Path,
    report: Callable[[str], None],
    epochs: int | None = None,
) -> Bundle:
    """Without `epochs`, the run's length follows the archive's."""
    archive = open_archive(source, base, report)
    continued = None if from_scratch else base.manifest.localizer
    if continued and continued.features_id != features_id(base.features):
        report("the bundle's localizer learned from other features, so a new one is trained from scratch")
        continued = None
    if continued:
        start, archive = _trained_start(archive, base, recipe, report)
        recipe = recipe.continuing(with_pretext=bool(archive.unlabelled))
    else:
        torch.manual_seed(recipe.seed)
        start, archive = Networks(archive.logged[0], new_part(base, recipe)), archive.placed({}, report)
        if all(video.complete for video in archive.logged):
            recipe = recipe.from_truth(with_pretext=bool(archive.unlabelled))
    recipe = replace(recipe, architecture=start.shape, window=start.part.window)
    hours = sum(len(video.times) for video in archive.logged) / STEPS_PER_SECOND / 3600
    recipe = replace(recipe, epochs=epochs or max(recipe.epochs, round(hours * recipe.epochs_per_hour)))
    report(
        f"training on {training_device()}: {len(archive.logged)} logged videos ({hours:.1f} hours)"
        f" and {len(archive.unlabelled)} unlabelled"
    )
    folds = _folds(archive, recipe)
    names = [f"fold {number}" for number in range(1, len(folds) + 1)] if len(folds) > 1 else [""]
    members = [start.fitted(fold, recipe, run, name, report) for fold, name in zip(folds, names, strict=True)]
    write_split(run / "split.csv", archive.logged, folds)

    held_out = [video for fold in folds for video in fold.held_out]
    results = [
        one for member, fold in zip(members, folds, strict=True) for one in member.results(fold.held_out)
    ]
    measured_on = f"{len(held_out)} videos of pipes held out of training"
    if continued and _is_worse(results, before := start.results(held_out), continued, report):
        return _with_same_weights(base, calibrate(continued, before, measured_on), run)
    folders = sorted({video.path.parent for video in (*archive.logged, *archive.unlabelled)})
    learned = {
        "trained_on": data_sources(folders, terms, continued),
        "epochs": start.part.epochs + recipe.epochs,
    }
    part = calibrate(start.part.model_copy(update=learned), results, measured_on)
    return write_run_bundle(
        run, base, "localizer", (part, averaged(members, [1 / len(members)] * len(members)).files())
    )


def run_localizer_calibration(
    source: ArchiveSource, base: Bundle, run: Path, report: Callable[[str], None]
) -> Bundle:
    """New confidences and thresholds for the same weights, which must not have learned from these videos."""
    part = base.localizer
    start, archive = _trained_start(open_archive(source, base, report), base, LocalizerRecipe(), report)
    measured_on = f"{len(archive.logged)} logged videos"
    return _with_same_weights(base, calibrate(part, start.results(archive.logged), measured_on), run)


def _trained_start(
    archive: Archive, base: Bundle, recipe: LocalizerRecipe, report: Callable[[str], None]
) -> tuple[Networks, Archive]:
    """The bundle's networks, and the archive with the log's times placed by what they find."""
    start = Networks(archive.logged[0], base.localizer)
    start.load(base)
    found = {video.path: start.found(video) for video in tracked(archive.logged, "reading the archive")}
    archive = archive.placed(
        {video.path: video.seconds(found[video.path]) for video in archive.logged}, report
    )
    logged = [
        video
        if video.complete
        else replace(
            video, confirmed=confirmed_spans(found[video.path], video.points, len(video.times), recipe)
        )
        for video in archive.logged
    ]
    return start, replace(archive, logged=logged)


def _with_same_weights(base: Bundle, part: LocalizerPart, run: Path) -> Bundle:
    return write_run_bundle(run, base, "localizer", (part, packed_parts(base)["localizer"][1]))


def _folds(archive: Archive, recipe: LocalizerRecipe) -> list[Fold]:
    """A share of a small archive is too little to judge by, so there every pipe is held out in turn."""
    small = len({video.pipe for video in archive.logged}) < recipe.cross_validate_below
    count = recipe.folds if small else round(1 / recipe.validation_share)
    return split_by_pipe(archive.logged, archive.unlabelled, count, recipe.seed)[: count if small else 1]


def _is_worse(
    trained: Sequence[LoggedResult],
    starting: Sequence[LoggedResult],
    part: LocalizerPart,
    report: Callable[[str], None],
) -> bool:
    """By a standard error. The starting weights placed the late times, so a tie favours them."""
    after, before = point_precision(trained), point_precision(starting)
    count = sum(len(one.points) for one in trained)
    report(f"point AP on {count} held-out defects: {before:.3f} before training, {after:.3f} after")
    worse = after <= before - (before * (1 - before) / max(count, 1)) ** 0.5
    # Intervals that cover everything hold every logged time, which point AP cannot tell from skill.
    flagged, earlier = (score_points(one, part.confidence).flagged_share for one in (trained, starting))
    worse |= flagged > (1 + earlier) / 2
    if worse:
        report("training did not match the starting weights, so the bundle keeps them; more videos may help")
    return bool(worse)
