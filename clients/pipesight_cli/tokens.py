"""`pipesight token`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timezone
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.options import DEFAULT_DATA_DIR, DataDir, Json, option
from pipesight_cli.serve_options import DatabaseUrl
from pipesight_cli.terminal import command, plain, print_table
from pipesight_services.errors import SettingsError
from pipesight_services.gateway.scopes import Scope

if TYPE_CHECKING:
    from pipesight_services.gateway.store.tokens import Tokens

app = typer.Typer(
    no_args_is_help=True, help="Look after a server's access tokens, in its data folder or its database."
)


@app.command()
def create(
    scope: Annotated[
        list[Scope] | None, option("--scope", "What it may do; repeat for several. By default all.")
    ] = None,
    project: Annotated[str, option("--project", "It sees only this project's inspections.")] = "default",
    label: Annotated[str, option("--label", "A note of whose it is.")] = "",
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database_url: DatabaseUrl = None,
) -> None:
    """Print a new token. It cannot be shown again."""
    with _tokens(data_dir, database_url, may_be_new=True) as tokens:
        print(tokens.create(project, scope or [Scope.ALL], plain(label)))


@app.command("list")
def list_tokens(
    data_dir: DataDir = DEFAULT_DATA_DIR, database_url: DatabaseUrl = None, json: Json = False
) -> None:
    """List the tokens by their ids."""
    header = ["Id", "Project", "Scopes", "Created", "Revoked", "Label"]
    with _tokens(data_dir, database_url) as tokens:
        rows = [
            [one.id, one.project, one.scopes, _time(one.create_time), _time(one.revoke_time), one.label]
            for one in tokens.all()
        ]
        if not json:
            print_table(header, rows)
            return
        for row in rows:
            print(dumps(dict(zip(map(str.lower, header), row, strict=True))))


@app.command()
def revoke(
    token: Annotated[str, typer.Argument(metavar="ID", help="Its id in the list, or the token itself.")],
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database_url: DatabaseUrl = None,
) -> None:
    """Refuse a token from its next call on."""
    with _tokens(data_dir, database_url) as tokens:
        tokens.revoke(plain(token))


@contextmanager
def _tokens(data_dir: Path, database_url: str | None, *, may_be_new: bool = False) -> Iterator[Tokens]:
    with command("server"):
        from pipesight_services.gateway.store.store import DATABASE_NAME, open_database
        from pipesight_services.gateway.store.tokens import Tokens

        if not (may_be_new or database_url or (data_dir / DATABASE_NAME).exists()):
            raise SettingsError(
                f"{data_dir} holds no server's data: name its folder with --data-dir, or give --database-url"
            )
        with closing(open_database(data_dir, database_url)) as database:
            yield Tokens(database)


def _time(microseconds: int | None) -> str:
    return (
        f"{datetime.fromtimestamp(microseconds / 1e6, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"
        if microseconds
        else ""
    )
