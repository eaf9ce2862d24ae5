"""The live pictures. Decoding has its own thread, so that a slow board still records every frame."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import av
from av.video.codeccontext import VideoCodecContext

from pipesight_services.edge import metrics
from pipesight_services.edge.coded import Coded
from pipesight_services.jpeg import jpeg_bytes
from pipesight_services.newest import Newest
from pipesight_services.video.container import MAX_PIXELS
from pipesight_services.video.pictures import Converter, Size

_MOST_BEHIND_SECONDS = 0.5
_MOST_WAITING = 64
_JPEG_QUALITY = 85


@dataclass(frozen=True)
class Picture:
    frame: av.VideoFrame
    decoded_at: float
    """On the monotonic clock."""


def jpeg_of(picture: Picture, size: Size, converter: Converter) -> bytes:
    return jpeg_bytes(converter.rgb(converter.progressive(picture.frame), size, 0), _JPEG_QUALITY)


class Pictures:
    def __init__(self) -> None:
        self.unwatched: Newest[Picture] = Newest()
        self.latest: Picture | None = None
        self._waiting: queue.Queue[tuple[VideoCodecContext, bytes, bool, float]] = queue.Queue(_MOST_WAITING)
        self._overflowed = False

    def show(self, frame: av.VideoFrame) -> None:
        metrics.FRAMES.inc()
        self.latest = Picture(frame, time.monotonic())
        if self.unwatched.put(self.latest):
            metrics.DROPPED.inc()

    def decoder_for(self, stream: av.VideoStream) -> Callable[[Coded], None]:
        """The decoder is not the stream's own, which would go when its connection does."""
        codec = cast(VideoCodecContext, av.CodecContext.create(stream.codec_context.name, "r"))
        codec.extradata = stream.codec_context.extradata
        codec.options = {"max_pixels": str(MAX_PIXELS)}

        def decode_soon(coded: Coded) -> None:
            self._overflowed = self._waiting.full() or (self._overflowed and not coded.key)
            if self._overflowed:
                _count_skipped()
            else:
                self._waiting.put((codec, coded.data, coded.key, time.monotonic()))

        return decode_soon

    def decode(self, stop: threading.Event) -> None:
        """A decoder that falls behind skips to the next key frame."""
        skipping = False
        while not stop.is_set():
            try:
                codec, data, key, arrived = self._waiting.get(timeout=0.2)
            except queue.Empty:
                continue
            skipping = time.monotonic() - arrived > _MOST_BEHIND_SECONDS or (skipping and not key)
            if skipping:
                _count_skipped()
                continue
            with suppress(av.FFmpegError):  # The gateway's decoder finds the same damage, and reports it.
                for frame in codec.decode(av.Packet(data)):
                    self.show(frame)


def _count_skipped() -> None:
    metrics.FRAMES.inc()
    metrics.DROPPED.inc()
