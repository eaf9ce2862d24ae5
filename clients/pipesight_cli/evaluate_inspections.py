"""`pipesight evaluate inspections`."""

from __future__ import annotations

import json
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli import logs
from pipesight_cli.evaluating import AsJson
from pipesight_cli.logs import Unlogged
from pipesight_cli.options import DEFAULT_JOBS, Arithmetic, Backend, BundleFolder, Jobs, Sensitive, option
from pipesight_cli.terminal import cause_of, command, plain, print_table, say
from pipesight_services.errors import BundleError, InputError, SettingsError
from pipesight_services.inference.choices import BackendName, Precision, Sensitivity
from pipesight_services.paths import require_inputs
from pipesight_services.video.formats import VIDEO_SUFFIXES

if TYPE_CHECKING:
    from pipesight.v1.inspection_pb2 import Inspection
    from pipesight_cli.analyze_batch import Batch
    from pipesight_cli.analyze_queue import Report
    from pipesight_models.evaluation.inspections import InspectionScores


def inspections(
    videos: logs.Videos,
    log: logs.LogFile,
    out: Annotated[Path, option("--out", "Where the page and each video's result go.")] = Path(
        "pipesight-evaluation"
    ),
    tolerance: Annotated[
        float, option("--tolerance", "Seconds by which a finding may miss a logged time.", min=0, max=600)
    ] = 5,
    unlogged: logs.UnloggedVideos = Unlogged.CLEAN,
    encoding: logs.Encoding = "utf-8",
    time_offset: logs.TimeOffset = "0",
    video_table: logs.VideoTable = None,
    ignore_codes: logs.IgnoreCodes = "",
    sensitivity: Sensitive = Sensitivity.NORMAL,
    as_json: AsJson = False,
    jobs: Jobs = DEFAULT_JOBS,
    bundle: BundleFolder = None,
    backend: Backend = BackendName.AUTO,
    precision: Arithmetic = Precision.FASTEST,
) -> None:
    """How good a bundle is on your pipes, by the log that your operators wrote."""
    with command("server"):
        from pipesight.names import shown
        from pipesight_cli.analyze_batch import Batch
        from pipesight_cli.analyze_queue import in_turn
        from pipesight_models.evaluation.inspections import score_inspections
        from pipesight_models.evaluation.log import read_log
        from pipesight_models.evaluation.page import RESULTS, write_page
        from pipesight_models.evaluation.run_inspections import cautions, compare_video
        from pipesight_services.inspection.analyzer import Analyzer

        paths = require_inputs(videos, VIDEO_SUFFIXES)
        read = read_log(logs.log_source(log, encoding, time_offset, video_table, ignore_codes), paths, say)
        paths = [path for path in paths if unlogged is Unlogged.CLEAN or path in read.videos]
        batch = Batch(
            Analyzer(bundle, backend, precision),
            out / RESULTS,
            ["html"],
            again=False,
            sensitivity=sensitivity,
        )
        with closing(in_turn([(path.name, partial(_analyze, batch, path)) for path in paths], jobs)) as found:
            compared = [compare_video(*pair, read, tolerance) for pair in zip(paths, found, strict=True)]
        notices = list(cautions(compared, read))
        for notice in notices:
            say(notice)
        failures = [one.inspection.HasField("error") for one in compared]
        if all(failures):
            raise InputError("none of the videos could be analysed")
        scores = score_inspections(compared)
        page = write_page(out, compared, scores, notices, read.problems, tolerance)
    if as_json:
        print(
            json.dumps(
                asdict(scores) | {"cautions": notices, "log_problems": read.problems, "page": shown(page)}
            )
        )
    else:
        _print_scores(scores)
        print(f"Pictures of the misses and extras: {plain(str(page))}")
    raise typer.Exit(int(any(failures)))


def _analyze(batch: Batch, video: Path, progress: Report) -> Inspection:
    from pipesight.names import shown
    from pipesight.results import failed_inspection
    from pipesight.v1.inspection_pb2 import Inspection

    try:
        return batch.run(video, Inspection(source=shown(video)), progress)
    except (BundleError, SettingsError, ModuleNotFoundError):
        raise
    except Exception as error:  # Whatever one file does, the others are measured.
        return failed_inspection(video, cause_of(error))


def _print_scores(scores: InspectionScores) -> None:
    from pipesight_models.evaluation.page import number, percent

    rows = [
        [one.code, str(one.logged), str(one.found), str(one.not_seen), percent(one.share_found)]
        for one in (*scores.by_code, scores.all_codes)
        if one
    ]
    print(f"Videos: {scores.videos}, pipes: {scores.pipes}, hours: {scores.hours:.2f}; ranges are 95%")
    print_table(["Code", "Logged", "Found", "Not seen", "Share found"], rows)
    print(f"Extra findings per hour seen: {number(scores.extras_per_hour)}; {scores.extras} in all")
    print(
        f"Left to watch: {percent(scores.left_to_watch)}; that includes {scores.not_seen.value:.1%} not seen"
    )
