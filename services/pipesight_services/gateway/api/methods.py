"""The table of methods that both transports serve, and who may call each."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from pipesight.v1 import inspection_service_pb2
from pipesight_services.gateway.api.downloading import Downloading
from pipesight_services.gateway.api.listing import list_inspections
from pipesight_services.gateway.api.media import Media
from pipesight_services.gateway.api.reading import Reading
from pipesight_services.gateway.api.reviewing import Reviewing
from pipesight_services.gateway.api.stills import Stills
from pipesight_services.gateway.api.writing import Writing
from pipesight_services.gateway.limits import Limits
from pipesight_services.gateway.scopes import Scope
from pipesight_services.gateway.store.sessions import Sessions
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tokens import Token
from pipesight_services.runtime.slots import Slots
from pipesight_services.survey.tables import CodeTables

SERVICE = inspection_service_pb2.DESCRIPTOR.services_by_name["InspectionService"]
Handler = Callable[[Token, Any], Any]


@dataclass(frozen=True)
class Method:
    name: str
    request: type[Message]
    response: type[Message]
    streams: bool
    scopes: tuple[Scope, ...]
    """Any of them will do."""
    handle: Handler

    @property
    def path(self) -> str:
        return f"/{SERVICE.full_name}/{self.name}"


class Api:
    def __init__(
        self,
        store: Store,
        stills: Stills,
        limits: Limits,
        stopping: threading.Event,
        tables: CodeTables,
    ) -> None:
        reading, media = Reading(store, tables, stopping), Media(store, stopping)
        writing = Writing(store, limits, reading)
        reviewing, downloading = Reviewing(store, media, tables), Downloading(store, reading, tables)
        read, write, upload = (Scope.READ,), (Scope.WRITE,), (Scope.WRITE, Scope.EDGE)
        handlers: dict[str, tuple[tuple[Scope, ...], Handler]] = {
            "CreateInspection": (upload, writing.create),
            "UploadVideo": (upload, writing.upload),
            "GetInspection": (read, reading.get),
            "ListInspections": (read, partial(list_inspections, store)),
            "WatchInspection": (read, reading.watch),
            "CancelInspection": (write, writing.cancel),
            "DeleteInspection": (write, writing.delete),
            "ReanalyzeInspection": (write, writing.reanalyze),
            "ReadFile": (read, downloading.read_file),
            "DetectStill": (write, stills.detect),
            "GetBundle": (read, lambda *_: stills.bundle),
            "ReviewInspection": (write, reviewing.review),
            "ListTrail": (read, reviewing.trail),
            "ListCodes": (read, reviewing.codes),
            "ExportInspection": (read, downloading.export),
            "PreparePlayableCopy": (read, media.prepare),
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
        self.sessions = Sessions(store.database)
        self._scopes = {method.path: method.scopes for method in self.methods.values()}
        self._tokens = store.tokens

    def admit(self, path: str, text: str | None) -> Token:
        return self.allow(path, self._tokens.authenticate(text))

    def allow(self, path: str, token: Token) -> Token:
        """Any live token may call what is not in the table. Such a service makes its own checks."""
        if scopes := self._scopes.get(path):
            token.require(*scopes)
        return token
