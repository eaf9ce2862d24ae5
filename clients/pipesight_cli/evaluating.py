"""What the `evaluate` commands share."""

from typing import Annotated

from pipesight_cli.options import option

AsJson = Annotated[bool, option("--json", "Print one line of JSON in place of a table.")]
