"""Places a video's sound frames in time, and records as a gap every stretch that has none."""

from collections.abc import Callable, Iterator
from typing import Any

import av
from av.container import InputContainer
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from pipesight_services.video.clock import MAX_FRAME_SPACING, Clock, Decoded, Picture, without_stray_stamps
from pipesight_services.video.container import MPEG_STREAMS, check_duration, frame_rate_of
from pipesight_services.video.coverage import Gap, GapReason
from pipesight_services.video.decoder import Decoder
from pipesight_services.video.dispatcher import Dispatcher
from pipesight_services.video.packets import PacketSource
from pipesight_services.video.promise import Promise

_ROUNDING = 0.002
"""Matroska and WMV keep whole milliseconds, so a frame can be stamped just before its slot."""
_STALL_PACKETS = 1500
"""More than are ever read ahead of their frames."""


def slot_of(time: float, rate: float) -> int:
    return int((time + _ROUNDING) * rate)


class Timeline:
    def __init__(
        self,
        container: InputContainer,
        stream: VideoStream,
        promise: Promise | None,
        new_codec: Callable[[], VideoCodecContext],
        stalled: Callable[[], None],
    ) -> None:
        self._stalled, self._packets_since_sound = stalled, 0
        self.gaps: list[Gap] = []
        self.frame_rate = frame_rate_of(stream)
        self._sample_rate: float | None = None
        self.duration = 0.0
        """Known when the frames have run out."""
        self._promise = promise
        self._period = min(1 / self.frame_rate, MAX_FRAME_SPACING)
        self._packets = PacketSource(container, stream)
        self._clock = Clock(self._period, may_jump=container.format.name in MPEG_STREAMS)
        self._dispatcher = Dispatcher(stream, new_codec, self._slot_at)
        self._decoder = Decoder(float(stream.time_base or 0), self._dispatcher.in_decoding_order)

    def close(self) -> None:
        self._dispatcher.close()

    def sample_at(self, rate: float) -> None:
        """From now on, frames that no slot needs may be left out."""
        self._sample_rate, self._dispatcher.reads_ahead = rate, True

    def frames(self) -> Iterator[tuple[float, Picture]]:
        previous: float | None = None
        anchor = 0.0  # B-frames lean on the picture after them, so its damage reaches back to here.
        lost_since: float | None = None
        for decoded in without_stray_stamps(
            self._decoder.decode(self._dispatcher.answers(self._counted_packets()))
        ):
            lost = decoded.lost_before
            if previous is None and self._starts_late(decoded):
                self._clock.advance(self._decoder.first_stamp)
                lost_since, lost = 0.0, max(lost - 1, 0)
            time = self._clock.advance(decoded.stamp, lost)
            check_duration(time)
            if previous is not None:
                self._note_hole(previous, time)
            previous = time
            if lost_since is None and (decoded.follows_loss or not decoded.sound):
                lost_since = anchor
            if not decoded.sound:
                continue
            self._packets_since_sound = 0
            if lost_since is not None:
                self._add_gap(lost_since, time, GapReason.UNDECODABLE)
                lost_since = None
            if not decoded.leans_forward:
                anchor = time
            if decoded.picture:
                yield time, decoded.picture

        end = 0.0 if previous is None else self._end_of_frame(previous)
        if lost_since is not None or self._decoder.damaged:
            end += self._decoder.undecoded_tail(self._period)
            self._add_gap(anchor if lost_since is None else lost_since, end, GapReason.UNDECODABLE)
        self.duration = end + self._packets.lost_tail(self._promise, end, self._period)
        self._add_gap(end, self.duration, GapReason.TRUNCATED)

    def _counted_packets(self) -> Iterator["av.Packet[Any] | None"]:
        for packet in self._packets:
            self._packets_since_sound += 1
            if self._packets_since_sound % _STALL_PACKETS == 0:
                self._stalled()
            yield packet

    def _end_of_frame(self, time: float) -> float:
        """The average period overshoots the stated end when frames are irregular."""
        stated = self._promise.duration if self._promise else 0.0
        return stated if time + _ROUNDING < stated < time + self._period else time + self._period

    def _starts_late(self, decoded: Decoded) -> bool:
        first = self._decoder.first_stamp
        if first is None or decoded.stamp is None:
            return decoded.lost_before > 0
        return self._decoder.lost_start and decoded.stamp > first

    def _note_hole(self, previous: float, time: float) -> None:
        if self._clock.jumped:
            self._add_gap(previous, time, GapReason.MISSING)
        elif time - previous > MAX_FRAME_SPACING + _ROUNDING:
            self._add_gap(previous + min(self._period, 1.0), time, GapReason.MISSING)

    def _add_gap(self, start: float, end: float, reason: GapReason) -> None:
        if start < end:
            self.gaps.append(Gap(start, end, reason))

    def _slot_at(self, stamp: float) -> int | None:
        time = self._clock.predict(stamp)
        return None if time is None or self._sample_rate is None else slot_of(time, self._sample_rate)
