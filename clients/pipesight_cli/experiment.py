"""`pipesight experiment`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from pipesight_cli import experiment_detector, logs
from pipesight_cli.evaluating import AsJson
from pipesight_cli.logs import Unlogged
from pipesight_cli.options import BundleFolder, option
from pipesight_cli.terminal import command, print_table, say
from pipesight_services.paths import require_inputs
from pipesight_services.video.formats import VIDEO_SUFFIXES

app = typer.Typer(help="Repeat the papers' experiments. Run one again to resume.", no_args_is_help=True)
app.command()(experiment_detector.detector)


@app.command()
def localizer(
    videos: logs.Videos,
    log: logs.LogFile,
    test: Annotated[Path, option("--test", "A folder of other videos, whose intervals are known.")],
    truth: Annotated[Path | None, option("--truth", "Those intervals; by default its truth.json.")] = None,
    out: Annotated[Path, option("--out", "The run's folder.")] = Path("runs/experiment-localizer"),
    seeds: Annotated[int, option("--seeds", "How many times each model is trained.", min=1)] = 3,
    epochs: Annotated[int, option("--epochs", "The length of each training.", min=1)] = 12,
    steps: Annotated[int, option("--steps-per-epoch", "Fewer make a quick trial.", min=1)] = 50,
    unlabelled: logs.Unlabelled = None,
    unlogged: logs.UnloggedVideos = Unlogged.UNKNOWN,
    encoding: logs.Encoding = "utf-8",
    time_offset: logs.TimeOffset = "0",
    video_table: logs.VideoTable = None,
    ignore_codes: logs.IgnoreCodes = "",
    cache: logs.Cache = None,
    as_json: AsJson = False,
    bundle: BundleFolder = None,
) -> None:
    """PipeSPO against a frame classifier, and without each of its parts."""
    with command("train"):
        from pipesight_models.evaluation.trials import trial_table
        from pipesight_models.pipespo.experiments import run_experiments
        from pipesight_models.pipespo.recipe import LocalizerRecipe
        from pipesight_services.inference.bundle import Bundle

        source = logs.log_source(log, encoding, time_offset, video_table, ignore_codes)
        trials = run_experiments(
            logs.archive_source(videos, source, unlabelled, unlogged, cache or out / "features"),
            require_inputs([test], VIDEO_SUFFIXES),
            truth or test / "truth.json",
            LocalizerRecipe(epochs=epochs, steps_per_epoch=steps),
            seeds,
            Bundle.open(bundle),
            out,
            say,
        )
    if as_json:
        print(json.dumps({name: list(map(asdict, own)) for name, own in trials.items()}))
    else:
        print("AP in percent at each IoU. ± is the standard deviation over seeds.")
        print_table(*trial_table(trials))
