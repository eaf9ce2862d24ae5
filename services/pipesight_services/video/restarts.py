"""Finds the packets from which a second decoder gives exactly the pictures that the first would."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import av
from av.video.stream import VideoStream


class _Syntax(NamedTuple):
    shift: int
    mask: int
    instant_refresh: frozenset[int]
    parameter_sets: frozenset[int]
    length_size_at: int


# Other codecs are cheap to decode, and their key frames may lean on earlier pictures.
_SYNTAXES = {
    "h264": _Syntax(0, 0x1F, frozenset({5}), frozenset({7, 8}), 4),
    "hevc": _Syntax(1, 0x3F, frozenset({19, 20}), frozenset({32, 33, 34}), 21),
}
_UNIT_START = re.compile(b"\0\0\1(.)", re.DOTALL)


class Restarts:
    """Takes every packet in order. The second decoder must have been given the first of them."""

    def __init__(self, stream: VideoStream) -> None:
        self._syntax = _SYNTAXES.get(stream.codec_context.name)
        self._header = stream.codec_context.extradata or b""
        self._first = True
        self._parameters_changed = False

    def starts_afresh(self, packet: "av.Packet[Any]") -> bool:
        first, self._first = self._first, False
        if first or not self._syntax or not packet.is_keyframe:
            return False
        syntax = self._syntax
        units = {head >> syntax.shift & syntax.mask for head in self._heads(bytes(packet), syntax)}
        self._parameters_changed |= bool(units & syntax.parameter_sets) or packet.has_sidedata(
            "new_extradata"
        )
        has_parameters = units >= syntax.parameter_sets or not self._parameters_changed
        return has_parameters and bool(units & syntax.instant_refresh)

    def _heads(self, payload: bytes, syntax: _Syntax) -> Iterator[int]:
        """The first byte of each NAL unit."""
        if self._header[:1] != b"\1" or len(self._header) <= syntax.length_size_at:
            yield from b"".join(_UNIT_START.findall(payload))
            return
        size = (self._header[syntax.length_size_at] & 3) + 1
        place = size
        while place < len(payload):
            yield payload[place]
            place += int.from_bytes(payload[place - size : place], "big") + size
