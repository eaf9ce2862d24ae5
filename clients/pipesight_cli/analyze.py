"""`pipesight analyze`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.options import Arithmetic, Backend, BundleFolder, Json, option
from pipesight_cli.terminal import cause_of, command, plain, print_table, progress_bar, say
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.paths import find_inputs
from pipesight_services.video.formats import VIDEO_SUFFIXES

if TYPE_CHECKING:
    from pipesight.v1.inspection_pb2 import Inspection
    from pipesight_services.inspection.analyzer import Analyzer


def analyze(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO_OR_FOLDER...", readable=False)],
    out: Annotated[Path, option("--out", "Where each video's folder is written.")] = Path(
        "pipesight-results"
    ),
    json: Json = False,
    bundle: BundleFolder = None,
    backend: Backend = BackendName.AUTO,
    precision: Arithmetic = Precision.FASTEST,
) -> None:
    """Find the defects in survey videos, and write a report for each."""
    failed = False
    with command("server"):
        from pipesight.serialization import to_json
        from pipesight_services.converters import failed_inspection_message
        from pipesight_services.inspection.analyzer import Analyzer

        analyzer = Analyzer(bundle, backend, precision)
        inputs = list(find_inputs(videos, VIDEO_SUFFIXES))
        for number, (video, refusal) in enumerate(inputs, start=1):
            try:
                if refusal:
                    raise refusal
                inspection = _with_progress(
                    analyzer, video, out, f"{number}/{len(inputs)} {plain(video.name)}"
                )
            except Exception as error:  # Whatever one file does, the batch goes on.
                failed = True
                inspection = failed_inspection_message(video, cause_of(error))
                say(f"{inspection.source}: {inspection.error}")
            if json:
                print(to_json(inspection), flush=True)
            elif not inspection.HasField("error"):
                _print_summary(inspection)
    raise typer.Exit(int(failed))


def _with_progress(analyzer: Analyzer, video: Path, out: Path, title: str) -> Inspection:
    with progress_bar() as bar:
        task = bar.add_task(title, total=None)
        return analyzer.analyze(
            video,
            out,
            lambda done, total: bar.update(task, completed=done, total=max(total, done) if total else None),
        )


def _print_summary(inspection: Inspection) -> None:
    from pipesight.wording import clock, gap_reason, seconds, verdict
    from pipesight_services.inspection.folder import REPORT_NAME

    footage = ", simulated footage" if inspection.video.simulated else ""
    print(f"{plain(inspection.source)} ({clock(inspection.video.duration)}{footage})")
    print(f"  {verdict(inspection)}")
    rows = [
        (one.start, one.end, [str(number), one.label, f"{one.confidence:.2f}", str(len(one.detections))])
        for number, one in enumerate(inspection.findings, start=1)
    ]
    rows += [
        (gap.start, gap.end, ["-", f"not seen: {gap_reason(gap)}", "", ""])
        for gap in inspection.coverage.gaps
    ]
    if rows:
        rows.sort(key=lambda row: seconds(row[0]))
        table = [[cells[0], clock(start), clock(end), *cells[1:]] for start, end, cells in rows]
        print_table(["#", "From", "To", "What", "Confidence", "Boxes"], table)
    bundle = inspection.bundle
    blind = f" does not look for {', '.join(bundle.not_looked_for)}" if bundle.not_looked_for else ""
    print(plain(f"  Bundle {bundle.name} ({bundle.id}){blind}."))
    print(plain(f"  Report: {Path(inspection.folder, REPORT_NAME)}"), end="\n\n", flush=True)
