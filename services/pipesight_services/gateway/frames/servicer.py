"""The frame stream as a gRPC service."""

import time
from collections.abc import Callable, Iterator
from typing import TypeVar

import grpc
from prometheus_client import Counter, Gauge

from pipesight.v1 import frame_stream_pb2 as messages
from pipesight.v1 import frame_stream_pb2_grpc
from pipesight_services.converters import bundle_message, still_message
from pipesight_services.detector.detector import Detector
from pipesight_services.detector.stills import look_at_stills
from pipesight_services.errors import (
    InputError,
    RequestError,
    ScopeError,
    SettingsError,
    TokenError,
    UnavailableError,
)
from pipesight_services.gateway.api.methods import Api
from pipesight_services.gateway.frames.batcher import BatchingDetector
from pipesight_services.gateway.frames.inbox import Inbox
from pipesight_services.gateway.frames.jpeg import decode_frame
from pipesight_services.gateway.frames.nodes import note_contact
from pipesight_services.gateway.scopes import Scope
from pipesight_services.inference.bundle import Bundle
from pipesight_services.newest import Newest
from pipesight_services.runtime.interceptor import token_of

_T = TypeVar("_T")
_RECHECK_SECONDS = 1.0
_FRAMES = Counter("pipesight_stream_frames", "Streamed frames, by what became of them.", ["outcome"])
_ANSWERED, _DROPPED, _UNREADABLE = map(_FRAMES.labels, ("answered", "dropped", "unreadable"))
_OPEN = Gauge("pipesight_streams_open", "Frame streams that are open.")


class FrameServicer(frame_stream_pb2_grpc.FrameStreamServiceServicer):
    name = "pipesight.v1.FrameStreamService"

    def __init__(self, api: Api, bundle: Bundle, detector: Callable[[], Detector]) -> None:
        self._api = api
        self._part = bundle.detector
        self._detector = BatchingDetector(detector)
        width, height = self._part.input_size
        self._ready = messages.StreamReady(
            bundle=bundle_message(bundle),
            width=width,
            height=height,
            alert_confidence=self._part.alert_confidence,
        )

    def add_to(self, server: grpc.Server) -> None:
        frame_stream_pb2_grpc.add_FrameStreamServiceServicer_to_server(self, server)

    def CheckIn(
        self, request: messages.CheckInRequest, context: grpc.ServicerContext
    ) -> messages.CheckInResponse:
        self._admit(context)
        note_contact(request.node)
        return messages.CheckInResponse()

    def StreamFrames(
        self, requests: Iterator[messages.StreamFramesRequest], context: grpc.ServicerContext
    ) -> Iterator[messages.StreamFramesResponse]:
        self._admit(context)
        with self._api.streams.take(), _OPEN.track_inprogress():
            inbox = Inbox(requests, _DROPPED.inc)
            if (config := next(self._while_admitted(inbox.config, context), None)) is not None:
                confidence = config.confidence if config.HasField("confidence") else self._part.confidence
                if not 0 <= confidence <= 1:
                    raise RequestError("config.confidence must be from 0 to 1")
                if config.node:
                    note_contact(config.node)
                yield messages.StreamFramesResponse(ready=self._ready)
                for frame in self._while_admitted(inbox.frames, context):
                    result = self._look_at(frame, confidence)
                    result.sequence, result.dropped = frame.sequence, inbox.frames.dropped
                    yield messages.StreamFramesResponse(result=result)
            inbox.raise_failure()

    def _while_admitted(self, items: Newest[_T], context: grpc.ServicerContext) -> Iterator[_T]:
        """A revoked token or a stopping server ends even a silent stream."""
        checked = time.monotonic()
        while not items.exhausted:
            item = items.take(_RECHECK_SECONDS)
            if self._api.stopping.is_set():
                raise UnavailableError("the server is stopping")
            if time.monotonic() - checked >= _RECHECK_SECONDS:
                self._admit(context)
                checked = time.monotonic()
            if item is not None:
                yield item

    def _admit(self, context: grpc.ServicerContext) -> None:
        if not self._api.admit(f"/{self.name}/", token_of(context)).allows(Scope.EDGE):
            raise ScopeError(f"the token lacks the scope '{Scope.EDGE.value}'")

    def _look_at(self, frame: messages.Frame, confidence: float) -> messages.FrameResult:
        try:
            picture = decode_frame(frame.jpeg, self._part.input_size)
        except InputError as error:
            _UNREADABLE.inc()
            return messages.FrameResult(error=str(error))
        try:
            [still] = look_at_stills([picture], self._detector, confidence)
        except TokenError as error:  # The server's secret is wrong, not the caller's token.
            raise SettingsError(str(error)) from error
        _ANSWERED.inc()
        seen = still_message("", still, self._ready.bundle)
        return messages.FrameResult(detections=seen.detections, not_seen=seen.not_seen or None)
