"""Pipesight's client, and the messages that results are made of."""

from typing import TYPE_CHECKING

from pipesight.errors import ApiError, InspectionError

__all__ = ["ApiError", "Client", "InspectionError"]

if TYPE_CHECKING:
    from pipesight.client import Client
else:

    def __getattr__(name: str) -> object:
        """Client is imported on first use, so that an analysis without a server does not load gRPC."""
        if name != "Client":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pipesight.client import Client

        return Client
