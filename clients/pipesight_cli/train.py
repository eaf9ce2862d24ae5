"""`pipesight train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from pipesight_cli import logs, train_detector
from pipesight_cli.options import Seed, option
from pipesight_cli.terminal import command, say
from pipesight_cli.training import NO_TERMS, Base, Data, Epochs, FromScratch, Run, Terms, finish

app = typer.Typer(
    help="Train one part of a bundle. Run the same command again to resume.", no_args_is_help=True
)
app.command()(train_detector.detector)


@app.command()
def features(
    data: Data,
    out: Run = Path("runs/features"),
    bundle: Base = None,
    from_scratch: FromScratch = False,
    epochs: Epochs = 5,
    backbone: Annotated[str | None, option("--backbone", "A timm model; by default the bundle's.")] = None,
    terms: Terms = NO_TERMS,
    seed: Seed = 0,
) -> None:
    """Train PipeSPO's static classifier on stills. Train the localizer again afterwards."""
    with command("train"):
        from pipesight_models.pipespo.run_features import run_features_training
        from pipesight_models.pipespo.train_classifier import ClassifierRecipe
        from pipesight_services.inference.bundle import Bundle

        base = Bundle.open(bundle)
        known = base.manifest.features or ClassifierRecipe()
        recipe = ClassifierRecipe(epochs=epochs, static_backbone=backbone or known.static_backbone, seed=seed)
        finish(run_features_training(data, terms, recipe, base, from_scratch, out, say), "features")


@app.command()
def localizer(
    videos: logs.Videos,
    log: logs.LogFile,
    truth: Annotated[
        Path | None, option("--truth", "True intervals, where they are known, as the simulator's truth.json.")
    ] = None,
    unlabelled: logs.Unlabelled = None,
    unlogged: logs.UnloggedVideos = logs.Unlogged.UNKNOWN,
    encoding: logs.Encoding = "utf-8",
    time_offset: logs.TimeOffset = "0",
    video_table: logs.VideoTable = None,
    ignore_codes: logs.IgnoreCodes = "",
    out: Run = Path("runs/localizer"),
    cache: logs.Cache = None,
    bundle: Base = None,
    from_scratch: FromScratch = False,
    epochs: Annotated[
        int | None,
        option("--epochs", "By default it follows the archive's length. 0 only calibrates.", min=0),
    ] = None,
    terms: Terms = NO_TERMS,
    seed: Seed = 0,
) -> None:
    """Train PipeSPO on videos and the log that their operators wrote."""
    with command("train"):
        from pipesight_models.pipespo.recipe import LocalizerRecipe
        from pipesight_models.pipespo.run_localizer import run_localizer_calibration, run_localizer_training
        from pipesight_services.inference.bundle import Bundle

        source = logs.log_source(log, encoding, time_offset, video_table, ignore_codes)
        archive = logs.archive_source(videos, source, unlabelled, unlogged, cache or out / "features")
        archive = replace(archive, truth=truth)
        recipe, base = LocalizerRecipe(seed=seed), Bundle.open(bundle)
        if epochs == 0:
            trained = run_localizer_calibration(archive, base, out, say)
        else:
            trained = run_localizer_training(archive, terms, recipe, base, from_scratch, out, say, epochs)
        finish(trained, "localizer")
