"""`pipesight train`."""

from pathlib import Path
from typing import Annotated

import typer

from pipesight_cli import train_detector
from pipesight_cli.options import Seed, option
from pipesight_cli.terminal import command, say
from pipesight_cli.training import NO_TERMS, Base, Data, Epochs, FromScratch, Run, Terms, finish
from pipesight_services.paths import require_inputs
from pipesight_services.video.formats import VIDEO_SUFFIXES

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
    videos: Annotated[list[Path], typer.Argument(help="Videos, or folders of them.")],
    log: Annotated[Path, option("--log", "One row per defect. A video with no row is taken as clean pipe.")],
    unlabelled: Annotated[
        list[Path] | None, option("--unlabelled", "Videos that nobody logged, for the pretext task alone.")
    ] = None,
    out: Run = Path("runs/localizer"),
    bundle: Base = None,
    from_scratch: FromScratch = False,
    epochs: Epochs = 12,
    terms: Terms = NO_TERMS,
    seed: Seed = 0,
) -> None:
    """Train PipeSPO on videos and one logged time per defect."""
    with command("train"):
        from pipesight_models.pipespo.recipe import LocalizerRecipe
        from pipesight_models.pipespo.run_localizer import run_localizer_training
        from pipesight_services.inference.bundle import Bundle

        others = require_inputs(unlabelled or [], VIDEO_SUFFIXES)
        logged = [video for video in require_inputs(videos, VIDEO_SUFFIXES) if video not in others]
        recipe = LocalizerRecipe(epochs=epochs, seed=seed)
        trained = run_localizer_training(
            logged, log, others, terms, recipe, Bundle.open(bundle), from_scratch, out, say
        )
        finish(trained, "localizer")
