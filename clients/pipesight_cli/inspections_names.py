"""How the `inspections` commands name one."""

from typing import Annotated

import typer

from pipesight.names import shown

Name = Annotated[str, typer.Argument(metavar="NAME", help="inspections/ID, or only the ID.")]


def full_name(name: str) -> str:
    return shown(name if "/" in name else f"inspections/{name}")
