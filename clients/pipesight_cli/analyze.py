"""`pipesight analyze`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.options import Arithmetic, Backend, BundleFolder, CaFile, Json, Server, option
from pipesight_cli.remote import connect, refuse_local_options
from pipesight_cli.summary import print_summary
from pipesight_cli.terminal import cause_of, command, plain, progress_bar, say
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.paths import find_inputs
from pipesight_services.video.files import require_content
from pipesight_services.video.formats import VIDEO_SUFFIXES

if TYPE_CHECKING:
    from pipesight.client import Client
    from pipesight.v1.inspection_pb2 import Inspection

    Progress = Callable[[float, float], None]
    Analyze = Callable[[Path, Path, Progress], Inspection]


def analyze(
    context: typer.Context,
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO_OR_FOLDER...", readable=False)],
    out: Annotated[Path, option("--out", "Where each video's folder is written.")] = Path(
        "pipesight-results"
    ),
    json: Json = False,
    server: Server = None,
    ca_file: CaFile = None,
    bundle: BundleFolder = None,
    backend: Backend = BackendName.AUTO,
    precision: Arithmetic = Precision.FASTEST,
) -> None:
    """Find the defects in survey videos, and write a report for each."""
    failed = False
    with command("server"), ExitStack() as stack:
        from pipesight.results import failed_inspection
        from pipesight.serialization import to_json

        run: Analyze
        if server:
            refuse_local_options(context)
            run = partial(_on_server, stack.enter_context(connect(server, ca_file)))
        else:
            from pipesight_services.inspection.analyzer import Analyzer

            run = Analyzer(bundle, backend, precision).analyze
        inputs = list(find_inputs(videos, VIDEO_SUFFIXES))
        for number, (video, refusal) in enumerate(inputs, start=1):
            try:
                if refusal:
                    raise refusal
                inspection = _with_progress(run, video, out, f"{number}/{len(inputs)} {plain(video.name)}")
            except Exception as error:  # Whatever one file does, the batch goes on.
                inspection = failed_inspection(video, cause_of(error))
            if inspection.HasField("error"):
                failed = True
                say(f"{inspection.source}: {inspection.error}")
            if json:
                print(to_json(inspection), flush=True)
            elif not inspection.HasField("error"):
                print_summary(inspection)
    raise typer.Exit(int(failed))


def _with_progress(run: Analyze, video: Path, out: Path, title: str) -> Inspection:
    with progress_bar() as bar:
        task = bar.add_task(title, total=None)
        return run(
            video,
            out,
            lambda done, total: bar.update(task, completed=done, total=max(total, done) if total else None),
        )


def _on_server(client: Client, video: Path, out: Path, progress: Progress) -> Inspection:
    from pipesight.errors import InspectionError
    from pipesight.folder import folder_name
    from pipesight.names import shown

    waits: set[str] = {""}

    def show(inspection: Inspection) -> None:
        # The upload fills the first half of the bar, and the analysis the second.
        progress(
            inspection.upload.received_bytes / inspection.upload.size_bytes + inspection.progress.fraction, 2
        )
        if (cause := inspection.progress.waiting_for) not in waits:
            waits.add(cause)
            say(f"{video}: the server is waiting: {cause}")

    require_content(video)
    out.mkdir(parents=True, exist_ok=True)
    folder = out / folder_name(video)
    try:
        inspection = client.analyze(video, on_change=show)
    except InspectionError as error:
        return error.inspection
    client.download(inspection, folder)
    inspection.folder = shown(folder)
    return inspection
