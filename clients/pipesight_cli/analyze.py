"""`pipesight analyze`."""

from __future__ import annotations

from contextlib import ExitStack, closing
from enum import Enum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.options import (
    DEFAULT_JOBS,
    Arithmetic,
    Backend,
    BundleFolder,
    CaFile,
    Decoder,
    Jobs,
    Json,
    Sensitive,
    Server,
    option,
)
from pipesight_cli.remote import connect, refuse_local_options
from pipesight_cli.summary import print_summary
from pipesight_cli.terminal import cause_of, command, plain, say
from pipesight_services.errors import BundleError, SettingsError
from pipesight_services.inference.choices import BackendName, Precision, Sensitivity
from pipesight_services.paths import find_inputs
from pipesight_services.survey.formats import FORMATS
from pipesight_services.video.formats import VIDEO_SUFFIXES
from pipesight_services.video.hardware import DecoderName

if TYPE_CHECKING:
    from pipesight.v1.inspection_pb2 import Inspection
    from pipesight_cli.analyze_batch import Analyzes
    from pipesight_cli.analyze_queue import Report


class Unit(str, Enum):
    METERS = "m"
    FEET = "ft"


_OUT = option("--out", "Where each video's folder is written.")
_FORMAT = option("--format", f"Exports, with commas between them: {', '.join(FORMATS)}.")
_UNIT = option("--distance-unit", "The unit of a counter or a table that shows none.", case_sensitive=False)
_TABLE = option("--distance-table", "A CSV of time and distance to use, or a folder with one for each video.")
_PIPES = option("--pipes", "A CSV of each video's pipe: its id, manholes, direction and size.")
_CODE_TABLES = option("--code-tables", "A folder of code tables to use in place of Pipesight's own.")


def analyze(
    context: typer.Context,
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO_OR_FOLDER...", readable=False)],
    out: Annotated[Path, _OUT] = Path("pipesight-results"),
    format: Annotated[list[str] | None, _FORMAT] = None,
    json: Json = False,
    sensitivity: Sensitive = Sensitivity.NORMAL,
    distance_unit: Annotated[Unit | None, _UNIT] = None,
    distance_table: Annotated[Path | None, _TABLE] = None,
    pipes: Annotated[Path | None, _PIPES] = None,
    encoding: Annotated[str, option("--encoding", "Of those CSV files, such as cp1252 or gbk.")] = "utf-8",
    code_tables: Annotated[Path | None, _CODE_TABLES] = None,
    again: Annotated[bool, option("--again", "Also analyse the videos that are done already.")] = False,
    jobs: Jobs = DEFAULT_JOBS,
    server: Server = None,
    ca_file: CaFile = None,
    bundle: BundleFolder = None,
    backend: Backend = BackendName.AUTO,
    precision: Arithmetic = Precision.FASTEST,
    decoder: Decoder = DecoderName.SOFTWARE,
) -> None:
    """Find the defects in survey videos, and write a report and exports for each."""
    formats, failed = _formats(format or []), False
    with command("server"), ExitStack() as stack:
        from pipesight.folder import replace_file
        from pipesight.results import failed_inspection
        from pipesight_cli.analyze_batch import Batch
        from pipesight_cli.analyze_details import Details
        from pipesight_cli.analyze_queue import in_turn
        from pipesight_services.survey.all_pipes import TABLE_NAME, AllPipes

        analyzer: Analyzes
        if server:
            from pipesight_cli.analyze_server import ServerAnalyzer

            refuse_local_options(context)
            analyzer = ServerAnalyzer(stack.enter_context(connect(server, ca_file)))
        else:
            from pipesight_services.inspection.analyzer import Analyzer

            analyzer = Analyzer(bundle, backend, precision, code_tables, decoder)
        inputs = list(find_inputs(videos, VIDEO_SUFFIXES))
        found = [video for video, refusal in inputs if not refusal]
        details = Details(found, pipes, distance_unit and distance_unit.value, distance_table, encoding)
        batch, all_pipes = Batch(analyzer, out, formats, again, sensitivity), AllPipes()

        def result(video: Path, refusal: Exception | None, progress: Report) -> Inspection:
            try:
                if refusal:
                    raise refusal
                return batch.run(video, details.stated(video), progress)
            except (BundleError, SettingsError, ModuleNotFoundError):
                raise  # No other video would fare better.
            except Exception as error:  # Whatever one file does, the batch goes on.
                return failed_inspection(video, cause_of(error), details.pipe(video))

        works = [(video.name, partial(result, video, refusal)) for video, refusal in inputs]
        for inspection in stack.enter_context(closing(in_turn(works, 1 if server else jobs))):
            failed |= inspection.HasField("error")
            _show(inspection, json)
            all_pipes.add(inspection)
        if len(inputs) > 1 or (found and videos != found):
            replace_file(out / TABLE_NAME, all_pipes.csv())
            if not json:
                print(plain(f"All pipes, worst first: {out / TABLE_NAME}"))
    raise typer.Exit(int(failed))


def _formats(given: list[str]) -> list[str]:
    names = ",".join(given).casefold().replace(",", " ").split()
    if strange := [name for name in names if name not in FORMATS]:
        raise typer.BadParameter(f"{strange[0]!r} is not one of {', '.join(FORMATS)}", param_hint="--format")
    return ["html", *names]


def _show(inspection: Inspection, json: bool) -> None:
    from pipesight.serialization import to_json

    if inspection.HasField("error"):
        say(f"{inspection.source}: {inspection.error}")
    if json:
        print(to_json(inspection), flush=True)
    elif not inspection.HasField("error"):
        print_summary(inspection)
