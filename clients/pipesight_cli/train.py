"""`pipesight train`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.options import Seed, option, parse_size
from pipesight_cli.terminal import command, say
from pipesight_services.paths import require_inputs
from pipesight_services.video.formats import VIDEO_SUFFIXES

if TYPE_CHECKING:
    from pipesight_services.inference.bundle import Bundle

app = typer.Typer(
    help="Train one part of a bundle. Run the same command again to resume.", no_args_is_help=True
)

Data = Annotated[list[Path], typer.Argument(help="Folders of stills in the YOLO layout.")]
Run = Annotated[Path, option("--out", "The run's folder: its checkpoint, and at the end its bundle.")]
Base = Annotated[
    Path | None, option("--bundle", "The bundle to continue from; by default the starter bundle.")
]
FromScratch = Annotated[bool, option("--from-scratch", "Take none of this part's weights from the bundle.")]
Epochs = Annotated[int, option("--epochs", "The run's whole length, also when resuming.", min=1)]
Terms = Annotated[str, option("--terms", "The terms of your data, for the manifest and the reports.")]
_NO_TERMS = "terms not stated"


@app.command()
def detector(
    data: Data,
    out: Run = Path("runs/detector"),
    bundle: Base = None,
    from_scratch: FromScratch = False,
    epochs: Epochs = 60,
    size: Annotated[str, option("--size", "The input's width and height, in multiples of 32.")] = "320x256",
    batch_size: Annotated[int, option("--batch-size", "Stills per step.", min=2)] = 32,
    learning_rate: Annotated[float, option("--learning-rate", "The peak rate.", min=0)] = 3e-3,
    pcn: Annotated[bool, option("--pcn/--no-pcn", "C2f-PCN in place of C2f.")] = True,
    spdsc: Annotated[bool, option("--spdsc/--no-spdsc", "SPDSC in place of SPPF.")] = True,
    mlca: Annotated[bool, option("--mlca/--no-mlca", "MLCA attention.")] = True,
    wise_iou: Annotated[bool, option("--wise-iou/--no-wise-iou", "Wise-IoU v3 in place of CIoU.")] = True,
    terms: Terms = _NO_TERMS,
    seed: Seed = 0,
) -> None:
    """Train PDS-YOLO on stills with boxes."""
    with command("train"):
        from pipesight_models.pds_yolo.model import Changes
        from pipesight_models.pds_yolo.run import run_detector_training
        from pipesight_models.pds_yolo.train import DetectorRecipe

        recipe = DetectorRecipe(
            epochs=epochs,
            size=parse_size(size),
            changes=Changes(pcn, spdsc, mlca, wise_iou),
            batch_size=batch_size,
            learning_rate=learning_rate,
            seed=seed,
        )
        _finish(run_detector_training(data, terms, recipe, _open(bundle), from_scratch, out, say), "detector")


@app.command()
def features(
    data: Data,
    out: Run = Path("runs/features"),
    bundle: Base = None,
    from_scratch: FromScratch = False,
    epochs: Epochs = 5,
    backbone: Annotated[str | None, option("--backbone", "A timm model; by default the bundle's.")] = None,
    terms: Terms = _NO_TERMS,
    seed: Seed = 0,
) -> None:
    """Train PipeSPO's static classifier on stills. Train the localizer again afterwards."""
    with command("train"):
        from pipesight_models.pipespo.run_features import run_features_training
        from pipesight_models.pipespo.train_classifier import ClassifierRecipe

        base = _open(bundle)
        known = base.manifest.features or ClassifierRecipe()
        recipe = ClassifierRecipe(epochs=epochs, static_backbone=backbone or known.static_backbone, seed=seed)
        _finish(run_features_training(data, terms, recipe, base, from_scratch, out, say), "features")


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
    terms: Terms = _NO_TERMS,
    seed: Seed = 0,
) -> None:
    """Train PipeSPO on videos and one logged time per defect."""
    with command("train"):
        from pipesight_models.pipespo.recipe import LocalizerRecipe
        from pipesight_models.pipespo.run_localizer import run_localizer_training

        others = require_inputs(unlabelled or [], VIDEO_SUFFIXES)
        logged = [video for video in require_inputs(videos, VIDEO_SUFFIXES) if video not in others]
        recipe = LocalizerRecipe(epochs=epochs, seed=seed)
        trained = run_localizer_training(
            logged, log, others, terms, recipe, _open(bundle), from_scratch, out, say
        )
        _finish(trained, "localizer")


def _open(folder: Path | None) -> Bundle:
    from pipesight_services.inference.bundle import Bundle

    return Bundle.open(folder)


def _finish(bundle: Bundle, kind: str) -> None:
    part = bundle.manifest.parts()[kind]
    if part.accuracy:
        say(
            f"On {part.measured_on}: "
            + ", ".join(f"{name} {value:g}" for name, value in part.accuracy.items())
        )
    print(bundle.folder)
