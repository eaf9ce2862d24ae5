"""`pipesight evaluate detector`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from pipesight_cli.evaluating import AsJson
from pipesight_cli.options import Arithmetic, Backend, BundleFolder, option
from pipesight_cli.terminal import command, print_table
from pipesight_services.inference.choices import BackendName, Precision


def detector(
    data: Annotated[Path, typer.Argument(help="Stills in the YOLO layout; images/val is measured.")],
    prefix: Annotated[str, option("--prefix", "Only the stills whose names start with this.")] = "",
    as_json: AsJson = False,
    bundle: BundleFolder = None,
    backend: Backend = BackendName.AUTO,
    precision: Arithmetic = Precision.FASTEST,
) -> None:
    """Mean average precision of a bundle's boxes, as `detect` gives them."""
    with command("server"):
        from pipesight_models.evaluation.served_detector import evaluate_detector
        from pipesight_services.inference.backend import open_backend
        from pipesight_services.inference.bundle import Bundle

        opened = Bundle.open(bundle)
        scores = evaluate_detector(data, prefix, opened.detector, open_backend(opened, backend, precision))
    if as_json:
        print(json.dumps(asdict(scores)))
        return
    rows = {f"AP50 {label}": value for label, value in scores.ap50_by_label.items()}
    rows |= {"mAP50": scores.map50, "mAP50:95": scores.map50_95}
    if scores.sound_flagged is not None:
        rows["sound stills flagged"] = scores.sound_flagged
    print_table(["Measure", "Value"], [[name, f"{value:.3f}"] for name, value in rows.items()])
