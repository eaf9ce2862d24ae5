"""Compressed frames on their way into a Matroska file."""

import io
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from av.video.stream import VideoStream

MILLISECOND = Fraction(1, 1000)
COPIED_CODECS = ("h264", "hevc", "mpeg4", "mpeg2video", "vp8", "vp9")
"""Raw video and MJPEG are left out: they would fill a spool, and a van's link, many times faster."""


@dataclass(frozen=True)
class Coded:
    data: bytes
    time: float
    """When it is shown, in seconds on the source's clock."""
    duration: float
    key: bool
    stream: VideoStream
    """Describes the codec."""

    @classmethod
    def of(cls, packet: "av.Packet[Any]", time: float, duration: float, stream: VideoStream) -> "Coded":
        return cls(bytes(packet), time, duration, packet.is_keyframe, stream)


def stand_in_container() -> OutputContainer:
    """Nothing is written to it. Only a stream in an open container can lend its codec to another."""
    return av.open(io.BytesIO(), "w", format="matroska")


def lasting_copy(stream: VideoStream) -> VideoStream:
    return stand_in_container().add_stream_from_template(stream, opaque=True)


def shown_at(packet: "av.Packet[Any]") -> float | None:
    return None if packet.pts is None else packet.pts * float(packet.time_base or 0)


class MatroskaWriter:
    """Takes the codec from the first frame."""

    def __init__(self, path: Path, options: dict[str, str], tags: dict[str, str] | None = None) -> None:
        self._container = av.open(f"file:{path}", "w", format="matroska", container_options=options)
        self._container.metadata.update(tags or {})
        self._stream: VideoStream | None = None
        self.frames = 0

    def write(self, coded: Coded, time: float) -> None:
        if self._stream is None:
            self._stream = self._container.add_stream_from_template(coded.stream, opaque=True)
        packet = av.Packet(coded.data)
        packet.stream, packet.time_base, packet.is_keyframe = self._stream, MILLISECOND, coded.key
        # Matroska stores no decoding times, and cameras send none: the order of packets is enough.
        packet.pts, packet.dts, packet.duration = round(time * 1000), 0, round(coded.duration * 1000)
        self._container.mux(packet)
        self.frames += 1

    def close(self) -> None:
        self._container.close()
