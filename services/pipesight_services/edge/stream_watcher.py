"""Detection through the gateway's frame stream, for a node that is too slow for its own."""

import threading
import time
from collections.abc import Iterator

import grpc

from pipesight.v1.frame_stream_pb2 import Frame, StreamConfig, StreamFramesRequest, StreamReady
from pipesight_services.edge import metrics
from pipesight_services.edge.link import Link, cause_of
from pipesight_services.edge.pictures import Picture, jpeg_of
from pipesight_services.edge.watcher import Look
from pipesight_services.errors import UnavailableError
from pipesight_services.newest import Newest
from pipesight_services.video.pictures import Converter

_POLL_SECONDS = 0.2
_STREAMED_RATE = 10.0
_MOST_IN_FLIGHT = 3
"""More would only queue up in a slow link."""


class StreamWatcher:
    def __init__(self, link: Link) -> None:
        self._link = link

    def prepare(self) -> None:
        self._link.check_in()

    def looks(self, pictures: Newest[Picture]) -> Iterator[Look]:
        sender = _Sender(self._link.node, pictures)
        try:
            for response in self._link.frames.StreamFrames(sender.requests(), metadata=self._link.metadata):
                if response.HasField("ready"):
                    sender.ready = response.ready
                elif sender.ready:
                    result = response.result
                    picture, unseen = sender.answered(result.sequence), result.error and "undecodable"
                    yield Look(
                        picture, result.detections, result.not_seen or unseen, sender.ready.alert_confidence
                    )
        except grpc.RpcError as error:
            raise UnavailableError(f"{self._link.address}: {cause_of(error)}") from error
        finally:
            sender.ended.set()


class _Sender:
    """gRPC draws the requests on a thread of its own."""

    def __init__(self, node: str, pictures: Newest[Picture]) -> None:
        self._node, self._pictures = node, pictures
        self._in_flight: dict[int, Picture] = {}
        self.ready: StreamReady | None = None
        self.ended = threading.Event()

    def requests(self) -> Iterator[StreamFramesRequest]:
        yield StreamFramesRequest(config=StreamConfig(node=self._node))
        converter, sequence, due = Converter(), 0, 0.0
        while not (self.ended.wait(due - time.monotonic()) or self._pictures.exhausted):
            due = time.monotonic() + 1 / _STREAMED_RATE
            has_room = len(self._in_flight) < _MOST_IN_FLIGHT
            if self.ready and has_room and (picture := self._pictures.take(_POLL_SECONDS)):
                sequence += 1
                self._in_flight[sequence] = picture
                jpeg = jpeg_of(picture, (self.ready.width, self.ready.height), converter)
                yield StreamFramesRequest(frame=Frame(sequence=sequence, jpeg=jpeg))

    def answered(self, sequence: int) -> Picture:
        for earlier in [number for number in list(self._in_flight) if number < sequence]:
            del self._in_flight[earlier]
            metrics.DROPPED.inc()
        return self._in_flight.pop(sequence)
