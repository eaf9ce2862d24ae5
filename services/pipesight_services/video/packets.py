"""Reads a video track's packets past any damage."""

from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from pipesight_services.video.clock import seconds
from pipesight_services.video.container import family_of
from pipesight_services.video.holes import HoleDetector
from pipesight_services.video.promise import Promise
from pipesight_services.video.raw import unreadable_bytes
from pipesight_services.video.remains import Remains

_MAX_FAILED_READS = 100


class PacketSource:
    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self._container = container
        self._stream = stream
        self._tick = float(stream.time_base or 0)
        self._payload = 0
        self._holes = HoleDetector(family_of(stream), stream.codec_context.name)
        self._remains = Remains(container, stream)

    def __iter__(self) -> Iterator["av.Packet[Any] | None"]:
        """Yields the video's packets in decoding order, and None wherever some were lost."""
        failed_reads = 0
        while failed_reads < _MAX_FAILED_READS:
            try:
                for packet in self._container.demux():
                    if not packet.size:
                        continue
                    failed_reads = 0
                    is_video = packet.stream is not None and packet.stream.index == self._stream.index
                    if is_video and self._follows_loss(packet):
                        yield None
                    self._payload += packet.size
                    unreadable = unreadable_bytes(packet, self._stream)
                    self._remains.note(packet, is_video, unreadable)
                    if is_video:
                        yield packet
                    if unreadable:
                        yield None
                return
            except av.FFmpegError:
                failed_reads += 1
                yield None
            except IndexError:  # PyAV 17 raises this at the end if a track appeared in mid-file.
                return

    def lost_tail(self, promise: Promise | None, duration: float, period: float) -> float:
        """Seconds to add to the `duration` that was read. A loss with no place in time counts here too."""
        return self._remains.lost(promise, duration, period)

    def _follows_loss(self, packet: "av.Packet[Any]") -> bool:
        unexplained = None if packet.pos is None else packet.pos - self._payload
        pts, dts = (seconds(ticks, self._tick) for ticks in (packet.pts, packet.dts))
        return self._holes.follows_loss(pts, dts, unexplained)
