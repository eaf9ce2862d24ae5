"""`pipesight evaluate`."""

import json
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from pipesight_cli import evaluate_detector, evaluate_inspections
from pipesight_cli.evaluating import AsJson
from pipesight_cli.options import option
from pipesight_cli.terminal import command, print_table

app = typer.Typer(help="Measure results against the truth.", no_args_is_help=True)
app.command()(evaluate_inspections.inspections)
app.command()(evaluate_detector.detector)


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
