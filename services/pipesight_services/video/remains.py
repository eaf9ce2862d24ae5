"""Works out how much video lies outside the packets that were read: cut off, unreadable or joined on."""

import re
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from pipesight_services.video.clock import MAX_FRAME_SPACING
from pipesight_services.video.container import family_of
from pipesight_services.video.holes import RESYNCHRONISING_FORMATS
from pipesight_services.video.promise import Promise

_HEADER_SLACK = 0.5
# Headers, indexes, tags and padding surround the packets of a sound file.
_WRAPPING_BYTES = 1 << 16
_TRAILER_SHARE = 0.02
_LONGEST_TRAILER = 32 << 20
_FILE_HEADER = re.compile(
    rb"\0\0\0.ftyp"  # MP4 and MOV
    rb"|AVI LIST"
    rb"|\x30\x26\xb2\x75\x8e\x66\xcf\x11"  # WMV
    rb"|FLV\x01.\0{3}\x09"
    rb"|\x1a\x45\xdf\xa3.{1,8}\x42\x86",  # Matroska
    re.DOTALL,
)
"""Where files were joined end to end, FFmpeg may stop at a join."""
_INTERLEAVED_PACKETS = 60
_NEVER = float("-inf")


class Remains:
    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self._container, self._stream = container, stream
        self._count = 0
        self._video_reach = self._any_reach = self._last_end = _NEVER
        self._first_byte: int | None = None
        self._last_byte = self._unreadable = self._latest_unreadable = 0
        self._other_video_runs = [0]
        """Joined recordings may each have a track of their own, and only one track is read."""

    def note(self, packet: "av.Packet[Any]", is_video: bool, unreadable: int) -> None:
        """Takes the packets of every track, each with the count of its bytes that are no video."""
        position = packet.pos
        self._first_byte = position if self._first_byte is None else self._first_byte
        self._last_byte = (self._last_byte if position is None else position) + packet.size
        if is_video:
            self._count += 1
            self._end_run()
        elif packet.stream is not None and packet.stream.type == "video":
            self._other_video_runs[-1] += 1
        ticks = packet.dts if packet.pts is None else packet.pts
        if ticks is not None:
            end = (ticks + (packet.duration or 0)) * float(packet.time_base or 0)
            self._any_reach = max(self._any_reach, end)
            if is_video:
                if _NEVER < self._last_end < end - MAX_FRAME_SPACING:
                    self._unreadable -= self._latest_unreadable  # The clock's leap is their gap.
                    self._latest_unreadable = 0
                self._video_reach, self._last_end = max(self._video_reach, end), end
        self._unreadable += unreadable
        self._latest_unreadable = unreadable or self._latest_unreadable

    def lost(self, promise: Promise | None, duration: float, period: float) -> float:
        """Seconds of video that the file should hold besides the `duration` that was read."""
        self._end_run()
        unread, read = self._unread_end(promise) + self._unreadable, self._last_byte - self._unreadable
        return self._lost_start(duration) + max(
            self._short_of(promise, period) if promise else 0.0,
            duration * unread / max(read, 1),
            sum(self._other_video_runs) * period,
        )

    def _end_run(self) -> None:
        if self._other_video_runs[-1] <= _INTERLEAVED_PACKETS:
            self._other_video_runs.pop()
        self._other_video_runs.append(0)

    def _lost_start(self, duration: float) -> float:
        skipped = self._first_byte or 0
        if skipped <= _WRAPPING_BYTES or family_of(self._stream) not in RESYNCHRONISING_FORMATS:
            return 0.0
        # A large header, as with an attachment, comes before a clock that starts at zero.
        first_stamp = (self._stream.start_time or 0) * float(self._stream.time_base or 0)
        lost = min(duration * skipped / max(self._last_byte - skipped, 1), first_stamp)
        return lost if lost > _HEADER_SLACK else 0.0

    def _unread_end(self, promise: Promise | None) -> int:
        unread = max((self._container.size or 0) - self._last_byte, 0)
        if promise is None and unread > _WRAPPING_BYTES + _TRAILER_SHARE * self._last_byte:
            return unread
        with Path(self._container.name.removeprefix("file:")).open("rb") as file:
            file.seek(self._last_byte)
            joined = _FILE_HEADER.search(file.read(min(unread, _LONGEST_TRAILER)))
        return unread - joined.start() if joined else 0

    def _short_of(self, promise: Promise, period: float) -> float:
        if self._count == self._stream.frames or self._video_reach == _NEVER:
            return 0.0
        video_reach, slack = self._video_reach, _HEADER_SLACK + period
        reach = self._any_reach if promise.by_any_track else video_reach
        if video_reach > promise.end + slack:  # A stray stamp must not hide the loss.
            video_reach = reach = self._last_end
        return promise.end - video_reach if promise.end - reach > slack else 0.0
