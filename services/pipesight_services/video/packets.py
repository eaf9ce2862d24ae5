"""Reads a video track's packets past any damage, and works out how much of the file's end is lost."""

from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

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
        self._count = 0
        self._video_reach = self._any_reach = float("-inf")
        self._bytes_read = 0

    def __iter__(self) -> Iterator["av.Packet[Any] | None"]:
        """Yields the video's packets in decoding order, and None wherever some were lost."""
        failed_reads = 0
        while failed_reads < _MAX_FAILED_READS:
            try:
                for packet in self._container.demux():
                    if not packet.size:
                        continue
                    failed_reads = 0
                    self._note_progress(packet)
                    if packet.stream.index == self._stream.index:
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

    def _note_progress(self, packet: "av.Packet[Any]") -> None:
        position = packet.pos
        self._bytes_read = (self._bytes_read if position is None else position) + packet.size
        is_video = packet.stream.index == self._stream.index
        self._count += is_video
        ticks = packet.dts if packet.pts is None else packet.pts
        if ticks is not None:
            end = seconds(ticks + (packet.duration or 0), packet)
            self._any_reach = max(self._any_reach, end)
            if is_video:
                self._video_reach = max(self._video_reach, end)


def seconds(ticks: int, packet: "av.Packet[Any]") -> float:
    tick = packet.time_base
    return ticks * tick.numerator / tick.denominator if tick else 0.0
