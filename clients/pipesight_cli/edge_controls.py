"""The page's controls as commands, for an agent that is running on this machine."""

import json
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from pipesight_cli import pipe_options
from pipesight_cli.analyze import Unit
from pipesight_cli.options import DEFAULT_DATA_DIR, option
from pipesight_cli.pipe_options import stated
from pipesight_cli.terminal import command, plain
from pipesight_services.edge.names import page_note
from pipesight_services.errors import RequestError, UnavailableError

SpoolDir = Annotated[Path, option("--data-dir", "The agent's spool.")]
DistanceUnit = Annotated[Unit | None, option("--distance-unit", "The unit of the counter in the picture.")]
Json = Annotated[bool, option("--json", "Print the agent's state as one line of JSON.")]


def control(
    context: typer.Context,
    pipe_id: pipe_options.Id = None,
    upstream_manhole: pipe_options.Upstream = None,
    downstream_manhole: pipe_options.Downstream = None,
    direction: pipe_options.Travel = None,
    diameter_mm: pipe_options.Diameter = None,
    material: pipe_options.Material = None,
    length_m: pipe_options.Length = None,
    reference: Annotated[str | None, option("--reference", "Your own, such as a work order.")] = None,
    distance_unit: DistanceUnit = None,
    data_dir: SpoolDir = DEFAULT_DATA_DIR,
    as_json: Json = False,
) -> None:
    pipe = stated(
        id=pipe_id,
        upstream_manhole=upstream_manhole,
        downstream_manhole=downstream_manhole,
        direction=direction,
        diameter_mm=diameter_mm,
        material=material,
        length_m=length_m,
    )
    details = stated(pipe=pipe, reference=reference, distance_unit=distance_unit)
    with command("edge"):
        _show(_ask(data_dir, f"/survey/{context.info_name}", details), as_json)


def status(data_dir: SpoolDir = DEFAULT_DATA_DIR, as_json: Json = False) -> None:
    """Show the camera, the survey, the link and the backlog."""
    with command("edge"):
        _show(_ask(data_dir, "/status"), as_json)


def _ask(data_dir: Path, path: str, fields: dict[str, Any] | None = None) -> dict[str, Any]:
    from http.client import HTTPConnection, HTTPException

    from filelock import FileLock, Timeout

    absent = UnavailableError(f"no agent is running on {data_dir}; start one with `pipesight edge SOURCE`")
    try:
        address = page_note(data_dir).read_text().removeprefix("http://")
        # A killed agent leaves its note behind, and another may have its port by now.
        with suppress(Timeout), FileLock(page_note(data_dir).with_name("lock"), blocking=False):
            raise absent
        with closing(HTTPConnection(address, timeout=60)) as connection:
            body = None if fields is None else json.dumps(fields)
            connection.request("POST" if body else "GET", path, body, {"content-type": "application/json"})
            answer: dict[str, Any] = json.load(connection.getresponse())
    except (FileNotFoundError, ConnectionError, HTTPException) as error:
        raise absent from error
    if "error" in answer:
        raise RequestError(answer["error"])
    return answer


def _show(state: dict[str, Any], as_json: bool) -> None:
    from pipesight.wording import clock

    if as_json:
        print(json.dumps(state))
        return
    survey = "none: not recording"
    if present := state["survey"]:
        pipe = present["details"].get("pipe", {}).get("id", "an unnamed pipe")
        survey = f"{pipe}, {clock(present['seconds'])} so far, gaps: {present['gaps']} ({present['id']})"
    link = f"{'up' if state['link_up'] else 'down'} ({state['server']})" if state["server"] else "no --server"
    rows = [
        ("survey", survey),
        ("camera", f"{'up' if state['camera_up'] else 'DOWN'} ({state['source']})"),
        ("detector", "watching" if state["watching"] else "NOT WATCHING"),
        ("link", link),
        ("backlog", f"{state['backlog_bytes'] / 1e6:,.0f} MB; surveys waiting: {state['waiting_surveys']}"),
        ("disk", f"{state['free_bytes'] / 1e9:,.1f} GB free"),
        *(("warning", text) for text in state["warnings"].values()),
    ]
    for name, text in rows:
        print(plain(f"{name:9}{text}"))
