"""`pipesight inspections`."""

from __future__ import annotations

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.inspections_describe import describe
from pipesight_cli.inspections_export import export
from pipesight_cli.inspections_names import Name, full_name
from pipesight_cli.inspections_review import review
from pipesight_cli.options import CaFile, Json, RequiredServer, option
from pipesight_cli.remote import connect
from pipesight_cli.summary import print_summary, state_of
from pipesight_cli.terminal import command, print_table, say

if TYPE_CHECKING:
    from pipesight.v1.inspection_pb2 import Inspection

app = typer.Typer(no_args_is_help=True, help="Look after the inspections on a server.")
app.command()(review)
app.command()(describe)
app.command()(export)


class StateName(str, Enum):
    UPLOADING = "uploading"
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


class ReviewName(str, Enum):
    NOT_STARTED = "not-started"
    IN_PROGRESS = "in-progress"
    SIGNED_OFF = "signed-off"


@app.command("list")
def list_inspections(
    server: RequiredServer,
    state: Annotated[
        StateName | None, option("--state", "Only those in this state.", case_sensitive=False)
    ] = None,
    pipe_id: Annotated[str, option("--pipe-id", "Only those of this pipe.")] = "",
    manhole: Annotated[str, option("--manhole", "Only those with this manhole at either end.")] = "",
    reference: Annotated[str, option("--reference", "Only those with this reference.")] = "",
    search: Annotated[
        str, option("--search", "Words from the file's name, pipe, manholes or reference.")
    ] = "",
    reviews: Annotated[
        list[ReviewName] | None, option("--review", "Only those reviewed this far.", case_sensitive=False)
    ] = None,
    worst_first: Annotated[bool, option("--worst-first", "The worst pipe first, not the newest.")] = False,
    json: Json = False,
    ca_file: CaFile = None,
) -> None:
    """List the project's inspections, newest first."""
    with command("server"), connect(server, ca_file) as client:
        from pipesight.names import shown
        from pipesight.v1.inspection_pb2 import InspectionState
        from pipesight.v1.review_pb2 import ReviewState

        wanted = InspectionState.Value(f"INSPECTION_STATE_{state.name if state else 'UNSPECIFIED'}")
        found = client.list(
            state=wanted,
            pipe_id=shown(pipe_id),
            manhole=shown(manhole),
            reference=shown(reference),
            search=shown(search),
            review_states=[ReviewState.Value(f"REVIEW_STATE_{one.name}") for one in reviews or ()],
            worst_first=worst_first,
        )
        if json:
            for inspection in found:
                _show(inspection, json)
        else:
            print_table(
                ["Name", "State", "Findings", "Seen", "Review", "Pipe", "Source"],
                [_row(one) for one in found],
            )


@app.command()
def get(
    name: Name,
    server: RequiredServer,
    run: Annotated[int, option("--run", "An earlier run, in place of the latest.", min=0, max=1 << 30)] = 0,
    download: Annotated[
        Path | None, option("--download", "Write its report and key frames into this folder.")
    ] = None,
    json: Json = False,
    ca_file: CaFile = None,
) -> None:
    """Show one inspection, with its findings."""
    with command("server"), connect(server, ca_file) as client:
        from pipesight.names import shown

        inspection = client.get(full_name(name), run)
        if download:
            client.download(inspection, download)
            inspection.folder = shown(download)
        _show(inspection, json)


@app.command()
def cancel(name: Name, server: RequiredServer, json: Json = False, ca_file: CaFile = None) -> None:
    """Stop an upload or an analysis."""
    with command("server"), connect(server, ca_file) as client:
        _show(client.cancel(full_name(name)), json)


@app.command()
def reanalyze(name: Name, server: RequiredServer, json: Json = False, ca_file: CaFile = None) -> None:
    """Queue the video again, for the bundle that the server has now."""
    with command("server"), connect(server, ca_file) as client:
        _show(client.reanalyze(full_name(name)), json)


@app.command()
def delete(name: Name, server: RequiredServer, json: Json = False, ca_file: CaFile = None) -> None:
    """Remove an inspection, with its video and its results."""
    with command("server"), connect(server, ca_file) as client:
        client.delete(full_name(name))
        say(f"Deleted {full_name(name)}.")
        if json:
            print("{}")


def _show(inspection: Inspection, json: bool) -> None:
    from pipesight.serialization import to_json

    if json:
        print(to_json(inspection))
    else:
        print_summary(inspection)


def _row(inspection: Inspection) -> list[str]:
    from pipesight_cli.inspections_tables import progress_of

    count = str(inspection.finding_count) if inspection.HasField("finding_count") else "-"
    seen = f"{int(inspection.coverage.seen_fraction * 100)}%"
    return [
        inspection.name,
        state_of(inspection),
        count,
        seen,
        progress_of(inspection),
        inspection.pipe.id,
        inspection.source,
    ]
