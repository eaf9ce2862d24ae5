"""The commands' way to a server."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from pipesight_cli.options import typed_flags
from pipesight_services.errors import SettingsError

if TYPE_CHECKING:
    from pipesight.client import Client


def connect(server: str, ca_file: Path | None) -> Client:
    """The token comes only from PIPESIGHT_TOKEN: other users can read a command line."""
    from pipesight.client import Client

    try:
        return Client(server, ca_file=ca_file)
    except ValueError as error:
        raise SettingsError(str(error)) from error


def refuse_local_options(context: typer.Context) -> None:
    for flag in typed_flags(context):
        if flag in ("--bundle", "--backend", "--precision", "--decoder", "--code-tables", "--jobs"):
            raise SettingsError(f"{flag} cannot be used with --server: the server chooses its own")
