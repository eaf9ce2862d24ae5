"""`pipesight evaluate detector`."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.evaluating import AsJson
from pipesight_cli.options import Arithmetic, Backend, BundleFolder, option
from pipesight_cli.terminal import command, plain, print_table
from pipesight_services.inference.choices import BackendName, Precision

if TYPE_CHECKING:
    from pipesight_models.evaluation.detector import DetectorScores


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
    print_scores({opened.manifest.name: scores})


def print_scores(models: dict[str, DetectorScores]) -> None:
    """Side by side, then a confusion matrix for each."""
    columns = [_measures(scores) for scores in models.values()]
    rows = [[name, *(f"{column[name]:.3f}" for column in columns)] for name in columns[0]]
    print_table(["Measure", *models], rows)
    for model, scores in models.items():
        print(plain(f"{model}: true labels down, boxes' labels across"))
        numbered = enumerate(scores.confusion.items(), start=1)
        print_table(
            ["", *(str(number + 1) for number in range(len(scores.confusion)))],
            [[f"{number} {label}", *map(str, row.values())] for number, (label, row) in numbered],
        )


def _measures(scores: DetectorScores) -> dict[str, float]:
    sound = {} if scores.sound_flagged is None else {"sound stills flagged": scores.sound_flagged}
    return {
        **{f"AP50 {label}": value for label, value in scores.ap50_by_label.items()},
        "mAP50": scores.map50,
        "mAP50:95": scores.map50_95,
        "precision": scores.precision,
        "recall": scores.recall,
        "F1": scores.f1,
        "calibration error": scores.calibration_error,
        **sound,
    }
