"""`pipesight inspections`."""

from __future__ import annotations

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.options import CaFile, Json, RequiredServer, option
from pipesight_cli.remote import connect
from pipesight_cli.summary import print_summary, state_of
from pipesight_cli.terminal import command, print_table, say

if TYPE_CHECKING:
    from pipesight.v1.inspection_pb2 import Inspection

app = typer.Typer(no_args_is_help=True, help="Look after the inspections on a server.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="inspections/ID, or only the ID.")]


class StateName(str, Enum):
    UPLOADING = "uploading"
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


@app.command("list")
def list_inspections(
    server: RequiredServer,
    state: Annotated[
        StateName | None, option("--state", "Only those in this state.", case_sensitive=False)
    ] = None,
    pipe_id: Annotated[str, option("--pipe-id", "Only those of this pipe.")] = "",
    manhole: Annotated[str, option("--manhole", "Only those with this manhole at either end.")] = "",
    reference: Annotated[str, option("--reference", "Only those with this reference.")] = "",
    json: Json = False,
    ca_file: CaFile = None,
) -> None:
    """List the project's inspections, newest first."""
    with command("server"), connect(server, ca_file) as client:
        from pipesight.names import shown
        from pipesight.v1.inspection_pb2 import InspectionState

        wanted = InspectionState.Value(f"INSPECTION_STATE_{state.name if state else 'UNSPECIFIED'}")
        found = client.list(
            state=wanted, pipe_id=shown(pipe_id), manhole=shown(manhole), reference=shown(reference)
        )
        if json:
            for inspection in found:
                _show(inspection, json)
        else:
            print_table(["Name", "State", "Findings", "Seen", "Pipe", "Source"], [_row(one) for one in found])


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

        inspection = client.get(_full(name), run)
        if download:
            client.download(inspection, download)
            inspection.folder = shown(download)
        _show(inspection, json)


@app.command()
def cancel(name: Name, server: RequiredServer, json: Json = False, ca_file: CaFile = None) -> None:
    """Stop an upload or an analysis."""
    with command("server"), connect(server, ca_file) as client:
        _show(client.cancel(_full(name)), json)


@app.command()
def reanalyze(name: Name, server: RequiredServer, json: Json = False, ca_file: CaFile = None) -> None:
    """Queue the video again, for the bundle that the server has now."""
    with command("server"), connect(server, ca_file) as client:
        _show(client.reanalyze(_full(name)), json)


@app.command()
def delete(name: Name, server: RequiredServer, json: Json = False, ca_file: CaFile = None) -> None:
    """Remove an inspection, with its video and its results."""
    with command("server"), connect(server, ca_file) as client:
        client.delete(_full(name))
        say(f"Deleted {_full(name)}.")
        if json:
            print("{}")


def _full(name: str) -> str:
    from pipesight.names import shown

    return shown(name if "/" in name else f"inspections/{name}")


def _show(inspection: Inspection, json: bool) -> None:
    from pipesight.serialization import to_json

    if json:
        print(to_json(inspection))
    else:
        print_summary(inspection)


def _row(inspection: Inspection) -> list[str]:
    count = str(inspection.finding_count) if inspection.HasField("finding_count") else "-"
    seen = f"{int(inspection.coverage.seen_fraction * 100)}%"
    return [inspection.name, state_of(inspection), count, seen, inspection.pipe.id, inspection.source]
