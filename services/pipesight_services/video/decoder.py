"""Decodes packets into frames, and knows which of them damage has touched."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import av
from av.video.stream import VideoStream

from pipesight_services.video.clock import Decoded, seconds

# These stamp packets in decoding order, so a frame's place in time is unknown until it comes out.
_DECODING_ORDER_FORMATS = ("avi", "asf")
_MAX_REORDERING = 16
_REPEAT_MARKER_BYTES = 32
_STAMPS_KEPT = 256
_BLANK_SECTOR = bytes(512)


class Decoder:
    def __init__(self, stream: VideoStream, slot_at: Callable[[float], int | None]) -> None:
        """`slot_at` gives a timestamp's sampling slot, if known. Only a slot's first frame is needed."""
        self._codec = stream.codec_context
        self._tick = float(stream.time_base or 0)
        self._in_decoding_order = stream.container.format.name in _DECODING_ORDER_FORMATS
        self._slot_at = slot_at
        self._recent_stamps: deque[float] = deque(maxlen=_MAX_REORDERING)
        self._stamps: dict[int, float | None] = {}
        self._sent = 0
        self._unanswered = 0
        self._damaged_at: int | None = None
        self._first_shown: int | None = None
        self._latest_serial = 0
        self._latest_stamp: float | None = None
        self.first_stamp: float | None = None
        """The timestamp of the first packet that is meant to be shown."""
        self.lost_start = False
        """The first frame out was not the first one in."""

    @property
    def damaged(self) -> bool:
        return self._damaged_at is not None

    def decode(self, packets: Iterable["av.Packet[Any] | None"]) -> Iterator[Decoded]:
        """Yields frames in display order. None among the packets marks a loss."""
        for packet in packets:
            if packet is None:
                self._damaged_at = self._sent
            else:
                self._prepare(packet)
                yield from self._send(packet)
        yield from self._send(None)

    def undecoded_tail(self, period: float) -> float:
        """Seconds of packets that went in after the last frame that came out."""
        last, latest = self._stamps.get(self._sent), self._latest_stamp
        if last is None or latest is None:
            return (self._sent - self._latest_serial) * period
        return max(last - latest, 0.0)

    def _prepare(self, packet: "av.Packet[Any]") -> None:
        stamp = seconds(packet.dts if self._in_decoding_order else packet.pts, self._tick)
        self._sent += 1
        # The codec hands pts on to the frame, so a serial number there ties each frame to its packet.
        packet.pts = self._sent
        self._stamps[self._sent] = stamp
        self._stamps.pop(self._sent - _STAMPS_KEPT, None)
        if self._first_shown is None and not packet.is_discard:
            self._first_shown, self.first_stamp = self._sent, stamp
        if packet.is_corrupt or self._has_blank_sector(packet):
            self._damaged_at = self._sent

        # Damage in a frame that nothing refers to and no slot needs cannot reach a sample.
        spare = stamp is not None and not self._in_decoding_order and self._is_spare(stamp)
        self._codec.skip_frame = "NONREF" if spare else "DEFAULT"
        if not (spare or packet.is_discard or packet.size <= _REPEAT_MARKER_BYTES):
            self._unanswered += 1
            # Each of a frame's two fields may be a packet.
            patience = 2 * self._codec.reorder_depth + 4
            if self._unanswered > patience:
                self._damaged_at = max(self._sent - patience, self._damaged_at or 0)

    def _has_blank_sector(self, packet: "av.Packet[Any]") -> bool:
        # These codecs escape runs of zeros, yet their decoders often take one for a picture.
        return self._codec.name in ("h264", "hevc") and _BLANK_SECTOR in bytes(packet).rstrip(b"\0")

    def _is_spare(self, stamp: float) -> bool:
        """Whether a frame that was sent before this one comes earlier in the same slot."""
        before = max((other for other in self._recent_stamps if other < stamp), default=None)
        self._recent_stamps.append(stamp)
        slot = self._slot_at(stamp)
        return before is not None and slot is not None and slot == self._slot_at(before)

    def _send(self, packet: "av.Packet[Any] | None") -> Iterator[Decoded]:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self._damaged_at = self._sent
            return
        for frame in frames:
            serial = frame.pts or self._sent
            if not self._latest_serial:
                self.lost_start = serial != self._first_shown
            self._latest_serial, self._latest_stamp = serial, self._stamps.get(serial)
            self._unanswered = 0
            follows_loss = self.damaged
            if frame.is_corrupt:
                self._damaged_at = max(serial, self._damaged_at or 0)
            elif frame.key_frame and serial > (self._damaged_at or 0):
                self._damaged_at = None
            stamp = seconds(frame.dts, self._tick) if self._in_decoding_order else self._latest_stamp
            yield Decoded(frame, stamp, sound=not self.damaged, follows_loss=follows_loss)
