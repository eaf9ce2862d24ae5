"""Reads a video track's packets past any damage, and works out how much of the file's end is lost."""

from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from pipesight_services.video.clock import seconds
from pipesight_services.video.container import family_of
from pipesight_services.video.holes import HoleDetector
from pipesight_services.video.promise import Promise

_MAX_FAILED_READS = 100
_HEADER_SLACK = 0.5
# Indexes, tags and padding follow the last packet of a sound file.
_TRAILER_BYTES = 1 << 16
_TRAILER_SHARE = 0.02


class PacketSource:
    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self._container = container
        self._stream = stream
        self._tick = float(stream.time_base or 0)
        self._count = 0
        self._video_reach = self._any_reach = float("-inf")
        self._bytes_read = self._payload = 0
        self._holes = HoleDetector(family_of(stream), stream.codec_context.name)

    def __iter__(self) -> Iterator["av.Packet[Any] | None"]:
        """Yields the video's packets in decoding order, and None wherever some were lost."""
        failed_reads = 0
        while failed_reads < _MAX_FAILED_READS:
            try:
                for packet in self._container.demux():
                    if not packet.size:
                        continue
                    failed_reads = 0
                    is_video = packet.stream.index == self._stream.index
                    if is_video and self._follows_loss(packet):
                        yield None
                    self._note_progress(packet, is_video)
                    if is_video:
                        yield packet
                return
            except av.FFmpegError:
                failed_reads += 1
                yield None
            except IndexError:  # PyAV 17 raises this at the end if a track appeared in mid-file.
                return

    def lost_tail(self, promise: Promise | None, duration: float, period: float) -> float:
        """Seconds of video that should have followed the `duration` that was read."""
        if promise is None:
            unread = (self._container.size or 0) - self._bytes_read
            if self._bytes_read and unread > _TRAILER_BYTES + _TRAILER_SHARE * self._bytes_read:
                return duration * unread / self._bytes_read
            return 0.0
        if self._count == self._stream.frames or self._video_reach == float("-inf"):
            return 0.0
        reach = self._any_reach if promise.by_any_track else self._video_reach
        return promise.end - self._video_reach if promise.end - reach > _HEADER_SLACK + period else 0.0

    def _follows_loss(self, packet: "av.Packet[Any]") -> bool:
        unexplained = None if packet.pos is None else packet.pos - self._payload
        pts, dts = (seconds(ticks, self._tick) for ticks in (packet.pts, packet.dts))
        return self._holes.follows_loss(pts, dts, unexplained)

    def _note_progress(self, packet: "av.Packet[Any]", is_video: bool) -> None:
        position = packet.pos
        self._bytes_read = (self._bytes_read if position is None else position) + packet.size
        self._payload += packet.size
        self._count += is_video
        ticks = packet.dts if packet.pts is None else packet.pts
        if ticks is not None:
            end = (ticks + (packet.duration or 0)) * float(packet.time_base or 0)
            self._any_reach = max(self._any_reach, end)
            if is_video:
                self._video_reach = max(self._video_reach, end)
