"""`pipesight inspections export`."""

from __future__ import annotations

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight.errors import ApiError
from pipesight.names import shown
from pipesight_cli.inspections_names import full_name
from pipesight_cli.options import CaFile, Json, RequiredServer, option
from pipesight_cli.remote import connect
from pipesight_cli.terminal import cause_of, command, plain, say
from pipesight_services.errors import InputError, PipesightError, RequestError, StateError
from pipesight_services.survey.formats import FORMATS

if TYPE_CHECKING:
    from pipesight.client import Client

_TRAINING = "training"


def export(
    server: RequiredServer,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="inspections/ID, or only the ID.")
    ] = None,
    formats: Annotated[
        str, option("--format", f"Some of {', '.join(FORMATS)}, with commas; or {_TRAINING} alone.")
    ] = ",".join(FORMATS),
    out: Annotated[
        Path | None, option("--out", "The folder. Several inspections each get one inside it.")
    ] = None,
    signed_off: Annotated[bool, option("--signed-off", "Every inspection that is signed off.")] = False,
    json: Json = False,
    ca_file: CaFile = None,
) -> None:
    """Write inspections, as reviewed so far, for an asset system or as training data."""
    with command("server"), connect(server, ca_file) as client:
        from pipesight.v1.review_pb2 import REVIEW_STATE_SIGNED_OFF

        wanted = list(dict.fromkeys(formats.lower().replace(",", " ").split()))
        if wanted != [_TRAINING] and not (wanted and set(wanted) <= set(FORMATS)):
            raise RequestError(f"--format takes some of {', '.join(FORMATS)}, or {_TRAINING} alone")
        if bool(names) == signed_off:
            raise RequestError("give either the inspections' names or --signed-off")
        signed = (one.name for one in client.list(review_states=[REVIEW_STATE_SIGNED_OFF]))
        if not (chosen := list(map(full_name, names or signed))):
            raise StateError("no inspection is signed off")
        failed = False
        for name in chosen:
            try:
                if wanted == [_TRAINING]:
                    folder = out or Path("pipesight-training")
                    files = _export_training_data(client, name, folder)
                else:
                    alone = out and len(chosen) == 1 and not signed_off
                    folder = (out or Path("pipesight-results")) / ("" if alone else name.rpartition("/")[2])
                    files = _export_formats(client, name, wanted, folder)
            except (PipesightError, ApiError, OSError, ValueError) as error:
                failed, cause = True, cause_of(InputError(error) if isinstance(error, ValueError) else error)
                say(f"pipesight: {name}: {cause}")
                if json:
                    print(dumps({"name": name, "error": shown(cause)}))
                continue
            paths = [shown(folder / file) for file in files]
            print(dumps({"name": name, "files": paths}) if json else "\n".join(map(plain, paths)))
        if failed:
            raise typer.Exit(1)


def _export_formats(client: Client, name: str, formats: list[str], folder: Path) -> list[str]:
    from pipesight.folder import write_files

    files: dict[str, bytes] = {}
    for format in formats:
        files |= client.export(name, format)
    write_files(folder, files)
    return [path for path in files if "/" not in path]


def _export_training_data(client: Client, name: str, folder: Path) -> list[str]:
    from pipesight.training_data import add_training_data

    if not (inspection := client.get(name)).HasField("review"):
        raise StateError("it has no result")
    done = add_training_data(client, inspection, folder)
    video = f"no video, since {done.no_video_because}" if done.no_video_because else "its video"
    say(f"{name}: {done.stills} stills for {done.split}, and {video}.")
    return ["data.yaml", "log.csv"]
