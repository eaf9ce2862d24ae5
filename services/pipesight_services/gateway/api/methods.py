"""The table of methods that both transports serve, and who may call each."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from pipesight.v1 import inspection_service_pb2
from pipesight_services.errors import ScopeError
from pipesight_services.gateway.api.reading import Reading
from pipesight_services.gateway.api.slots import Slots
from pipesight_services.gateway.api.stills import Stills
from pipesight_services.gateway.api.writing import Writing
from pipesight_services.gateway.limits import Limits
from pipesight_services.gateway.scopes import Scope
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tokens import Token

SERVICE = inspection_service_pb2.DESCRIPTOR.services_by_name["InspectionService"]
Handler = Callable[[Token, Any], Any]


@dataclass(frozen=True)
class Method:
    name: str
    request: type[Message]
    response: type[Message]
    streams: bool
    scope: Scope
    handle: Handler

    @property
    def path(self) -> str:
        return f"/{SERVICE.full_name}/{self.name}"


class Api:
    def __init__(self, store: Store, stills: Stills, limits: Limits, stopping: threading.Event) -> None:
        reading = Reading(store, stopping)
        writing = Writing(store, limits, reading)
        handlers: dict[str, tuple[Scope, Handler]] = {
            "CreateInspection": (Scope.WRITE, writing.create),
            "UploadVideo": (Scope.WRITE, writing.upload),
            "GetInspection": (Scope.READ, reading.get),
            "ListInspections": (Scope.READ, reading.list),
            "WatchInspection": (Scope.READ, reading.watch),
            "CancelInspection": (Scope.WRITE, writing.cancel),
            "DeleteInspection": (Scope.WRITE, writing.delete),
            "ReanalyzeInspection": (Scope.WRITE, writing.reanalyze),
            "ReadFile": (Scope.READ, reading.read_file),
            "DetectStill": (Scope.WRITE, stills.detect),
        }
        # From the descriptor, so that a new method without a scope stops the server from starting.
        self.methods = {
            one.name: Method(
                one.name,
                GetMessageClass(one.input_type),
                GetMessageClass(one.output_type),
                one.server_streaming,
                *handlers[one.name],
            )
            for one in SERVICE.methods
        }
        self.limits = limits
        self.streams = Slots(limits.open_streams, "open streams")
        self.stopping = stopping
        self._scopes = {method.path: method.scope for method in self.methods.values()}
        self._tokens = store.tokens

    def admit(self, path: str, text: str | None) -> Token:
        """Any live token may call what is not in the table, which is reflection."""
        token = self._tokens.authenticate(text)
        if (scope := self._scopes.get(path)) and not token.allows(scope):
            raise ScopeError(f"the token lacks the scope '{scope.value}'")
        return token
