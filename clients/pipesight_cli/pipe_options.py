"""A pipe's details, as options."""

from enum import Enum
from typing import Annotated, Any

from pipesight_cli.options import option


class Direction(str, Enum):
    DOWNSTREAM = "downstream"
    UPSTREAM = "upstream"


Id = Annotated[str | None, option("--pipe-id", "The pipe.")]
Upstream = Annotated[str | None, option("--upstream-manhole", "Where the flow comes from.")]
Downstream = Annotated[str | None, option("--downstream-manhole", "Where the flow goes.")]
Travel = Annotated[Direction | None, option("--direction", "Which way the camera travels.")]
Diameter = Annotated[int | None, option("--diameter-mm", "The pipe's diameter.", max=1 << 30)]
Material = Annotated[str | None, option("--material", "What the pipe is made of.")]
Length = Annotated[float | None, option("--length-m", "From manhole to manhole.", min=0.1)]


def stated(**fields: object) -> dict[str, Any]:
    """As protobuf's JSON, where an enum's values start with the field's name."""
    return {
        name: f"{name.upper()}_{value.name}" if isinstance(value, Enum) else value
        for name, value in fields.items()
        if value is not None
    }
