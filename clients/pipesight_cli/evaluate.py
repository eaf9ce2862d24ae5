"""`pipesight evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from pipesight_cli.options import Arithmetic, Backend, BundleFolder, option
from pipesight_cli.terminal import command, print_table
from pipesight_services.inference.choices import BackendName, Precision

app = typer.Typer(help="Measure results against the truth.", no_args_is_help=True)

AsJson = Annotated[bool, option("--json", "Print one line of JSON in place of a table.")]


@app.command()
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


@app.command()
def intervals(
    truth: Annotated[Path, typer.Argument(help="ActivityNet JSON, such as the simulator's truth.json.")],
    predictions: Annotated[Path, typer.Argument(help="ActivityNet JSON, or the output of `analyze --json`.")],
    iou: Annotated[
        str, option("--iou", "Overlaps, as first:step:last. PipeSPO's are 0.1:0.1:0.7.")
    ] = "0.5:0.05:0.95",
    ignore_labels: Annotated[bool, option("--ignore-labels", "Judge times alone, as PipeSPO does.")] = False,
    as_json: AsJson = False,
) -> None:
    """Average precision of intervals in time."""
    overlaps = _overlaps(iou)
    with command("server"):
        from pipesight_models.evaluation.intervals import interval_precision, read_segments

        by_overlap = interval_precision(
            read_segments(truth), read_segments(predictions), overlaps, not ignore_labels
        )
    mean = fmean(by_overlap.values())
    if as_json:
        print(json.dumps({"mean_ap": mean, "ap_by_iou": by_overlap}))
    else:
        rows = [[f"{overlap:g}", f"{value:.4f}"] for overlap, value in by_overlap.items()]
        print_table(["IoU", "AP"], [*rows, ["mean", f"{mean:.10f}"]])


def _overlaps(text: str) -> list[float]:
    try:
        first, step, last = map(float, text.split(":") if ":" in text else (text, "1", text))
    except ValueError:
        first = step = last = 0.0
    if not (0 < first <= last <= 1 and step >= 0.001):
        raise typer.BadParameter(
            f"{text!r} is not an overlap, or first:step:last, from 0 to 1", param_hint="--iou"
        )
    return [round(first + index * step, 6) for index in range(int((last - first) / step + 1e-6) + 1)]
