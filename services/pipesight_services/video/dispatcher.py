"""Sends packets to the codecs ahead of their turn, and a new codec's way wherever the video starts afresh."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import av
import cv2
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from pipesight_services.video.clock import seconds
from pipesight_services.video.lane import Answer, Lane
from pipesight_services.video.restarts import Restarts

# These stamp packets in decoding order, so a frame's place in time is unknown until it comes out.
_DECODING_ORDER_FORMATS = ("avi", "asf")
_MAX_REORDERING = 16
_LEAP_SECONDS = 2.0
_AS_GOOD_SECONDS = 0.045
"""At a full frame rate, the next frame may stand in for one that would be decoded only for its sample."""
_REPEAT_MARKER_BYTES = 32
_BLANK_SECTOR = bytes(512)
_MOST_LANES = 4
_PIXELS_IN_ALL_LANES = 2 * 3840 * 2160  # A codec may hold 16 pictures to refer to.
_PACKETS_PER_LANE, _BYTES_AHEAD = 260, 64 << 20


@dataclass(frozen=True, slots=True)
class Sent:
    serial: int
    """The codec hands pts on to the frame, so this number there ties each frame to its packet."""
    stamp: float | None
    size: int
    shown: bool
    owes_frame: bool
    suspect: bool


class _Labelled(NamedTuple):
    packet: "av.Packet[Any]"
    sent: Sent
    spare: bool
    afresh: bool


class Dispatcher:
    def __init__(
        self,
        stream: VideoStream,
        new_codec: Callable[[], VideoCodecContext],
        slot_at: Callable[[float], int | None],
    ) -> None:
        """`slot_at` gives a timestamp's sampling slot, if known. Only a slot's first frame is needed."""
        self.in_decoding_order = stream.container.format.name in _DECODING_ORDER_FORMATS
        self.reads_ahead = False
        """To be set once `slot_at` knows."""
        self._stream, self._new_codec, self._slot_at = stream, new_codec, slot_at
        self._tick = float(stream.time_base or 0)
        # These codecs escape runs of zeros, yet their decoders often take one for a picture.
        self._escapes_zeros = stream.codec_context.name in ("h264", "hevc")
        self._lane_count = 1 if self.in_decoding_order else min(cv2.getNumberOfCPUs(), _MOST_LANES)
        self._restarts = Restarts(stream)
        self._lanes: deque[Lane] = deque()
        self._primer: av.Packet[Any] | None = None
        self._recent_stamps: deque[float] = deque(maxlen=_MAX_REORDERING)
        self._serial = self._settled_from = 0

    def close(self) -> None:
        while self._lanes:
            self._lanes.pop().close()
        # They refer back to the reader, whose codecs would then wait for the garbage collector.
        del self._new_codec, self._slot_at

    def answers(
        self, packets: Iterable["av.Packet[Any] | None"]
    ) -> Iterator[tuple[Sent | None, Answer | None]]:
        """In order: a packet and what came of it; (None, the frames held back); (None, None) for a loss."""
        self._lanes.append(Lane(self._stream.codec_context))
        waiting: deque[tuple[Sent | None, Lane | None]] = deque()
        size = 0
        for sent, lane in self._send(packets):
            waiting.append((sent, lane))
            size += sent.size if sent else 0
            # After a leap of the clock, slots are unknown until the frames up to it have come out.
            ahead = self.reads_ahead and self._serial >= self._settled_from
            while len(waiting) > ahead * self._lane_count * _PACKETS_PER_LANE or size > _BYTES_AHEAD:
                sent, lane = waiting.popleft()
                size -= sent.size if sent else 0
                yield sent, lane.answer() if lane else None
        for sent, lane in waiting:
            yield sent, lane.answer() if lane else None

    def _send(self, packets: Iterable["av.Packet[Any] | None"]) -> Iterator[tuple[Sent | None, Lane | None]]:
        for one in _without_dead_ends(map(self._label, packets)):
            if one is None:
                yield None, None
                continue
            if one.afresh and self._lane_count > 1:
                yield self._drain()
                if len(self._lanes) < min(self._lane_count, self._lanes_that_fit()):
                    self._lanes.appendleft(Lane(self._new_codec(), self._primer))
                self._lanes.rotate(-1)
            self._lanes[-1].send(one.packet, one.spare)
            yield one.sent, self._lanes[-1]
        yield self._drain()

    def _label(self, packet: "av.Packet[Any] | None") -> _Labelled | None:
        if packet is None:
            return None
        stamp = seconds(packet.dts if self.in_decoding_order else packet.pts, self._tick)
        packet.pts = self._serial = self._serial + 1
        if self._primer is None:
            self._primer = packet
        # Damage in a frame that nothing refers to and no slot needs cannot reach a sample.
        spare = stamp is not None and not self.in_decoding_order and self._is_spare(stamp, packet)
        suspect = packet.is_corrupt or (self._escapes_zeros and _BLANK_SECTOR in bytes(packet).rstrip(b"\0"))
        owes_frame = not (spare or packet.is_discard or packet.size <= _REPEAT_MARKER_BYTES)
        sent = Sent(self._serial, stamp, packet.size, not packet.is_discard, owes_frame, suspect)
        return _Labelled(packet, sent, spare, self._restarts.starts_afresh(packet))

    def _lanes_that_fit(self) -> int:
        codec = self._stream.codec_context
        return _PIXELS_IN_ALL_LANES // max(codec.width * codec.height, 1)

    def _drain(self) -> tuple[None, Lane]:
        self._lanes[-1].send(None)
        return None, self._lanes[-1]

    def _is_spare(self, stamp: float, packet: "av.Packet[Any]") -> bool:
        """Whether a frame that was sent before this one comes earlier in the same slot, or just after."""
        recent = self._recent_stamps
        if recent and (
            abs(stamp - recent[-1]) > _LEAP_SECONDS
            or (packet.is_keyframe and stamp < recent[-1])
            or stamp in recent  # A clock that runs in a circle would make every frame spare.
        ):
            self._settled_from = self._serial + _MAX_REORDERING
        near = [other for other in recent if other < stamp + _AS_GOOD_SECONDS]
        recent.append(stamp)
        slot = self._slot_at(stamp)
        return (
            self._serial >= self._settled_from
            and slot is not None
            and slot in map(self._slot_at, reversed(near))
        )


def _without_dead_ends(packets: Iterable[_Labelled | None]) -> Iterator[_Labelled | None]:
    """No sample leans on the spare frames just before a fresh start."""
    spare: list[_Labelled] = []
    for one in packets:
        if one and one.spare and not one.afresh and len(spare) < _MAX_REORDERING:
            spare.append(one)
            continue
        # The first of them may be the second field of a frame that is needed.
        yield from spare[:1] if one and one.afresh else spare
        yield one
        spare = []
    yield from spare
