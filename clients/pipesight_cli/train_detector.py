"""`pipesight train detector`."""

from pathlib import Path
from typing import Annotated

from pipesight_cli.options import Seed, option, parse_size
from pipesight_cli.terminal import command, say
from pipesight_cli.training import NO_TERMS, Base, Data, FromScratch, Run, Terms, finish
from pipesight_services.errors import SettingsError

_PDS_YOLO = "pds-yolo"


def detector(
    data: Data,
    out: Run = Path("runs/detector"),
    bundle: Base = None,
    from_scratch: FromScratch = False,
    model: Annotated[
        str | None,
        option("--model", f"{_PDS_YOLO}, or a timm model as the backbone; by default as in the bundle."),
    ] = None,
    teacher: Annotated[
        list[Path] | None, option("--teacher", "A bundle whose detector to learn from too. Give several.")
    ] = None,
    epochs: Annotated[
        int | None, option("--epochs", "The run's whole length; by default 15, or more on few stills.", min=1)
    ] = None,
    size: Annotated[str, option("--size", "The input's width and height, in multiples of 32.")] = "320x256",
    batch_size: Annotated[int, option("--batch-size", "Stills per step.", min=2)] = 32,
    learning_rate: Annotated[float, option("--learning-rate", "The peak rate.", min=0)] = 2e-3,
    pcn: Annotated[bool, option("--pcn/--no-pcn", "C2f-PCN in place of C2f.")] = True,
    spdsc: Annotated[bool, option("--spdsc/--no-spdsc", "SPDSC in place of SPPF.")] = True,
    mlca: Annotated[bool, option("--mlca/--no-mlca", "MLCA attention.")] = True,
    wise_iou: Annotated[bool, option("--wise-iou/--no-wise-iou", "Wise-IoU v3 in place of CIoU.")] = True,
    terms: Terms = NO_TERMS,
    seed: Seed = 0,
) -> None:
    """Train the detector on stills with boxes."""
    with command("train"):
        from pipesight_models.pds_yolo.model import Changes
        from pipesight_models.pds_yolo.run import run_detector_training
        from pipesight_models.pds_yolo.train import DetectorRecipe
        from pipesight_services.inference.bundle import Bundle

        base, changes = Bundle.open(bundle), Changes(pcn, spdsc, mlca, wise_iou)
        if model is None and changes == Changes() and base.manifest.detector:
            model = base.manifest.detector.backbone
        backbone = None if model is None or model.lower() == _PDS_YOLO else model
        if backbone and changes != Changes():
            raise SettingsError(f"the --no-... switches belong to --model {_PDS_YOLO}")
        recipe = DetectorRecipe(
            size=parse_size(size),
            backbone=backbone,
            changes=changes,
            batch_size=batch_size,
            learning_rate=learning_rate,
            seed=seed,
        )
        teachers = [Bundle.open(folder) for folder in teacher or []]
        trained = run_detector_training(data, terms, recipe, base, from_scratch, out, say, epochs, teachers)
        finish(trained, "detector")
