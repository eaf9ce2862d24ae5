"""Turns decoded frames into upright, deinterlaced RGB."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from av import VideoFrame
from av.video.reformatter import Colorspace, VideoReformatter

from pipesight_services.arrays import Array, Image

Size = tuple[int, int]
"""Width, height."""

_BYTE_PLANE_FORMATS = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv411p")


class Area(NamedTuple):
    """Pixels of a picture. It may reach beyond the edges."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def grown(self, across: int, down: int) -> "Area":
        return Area(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def moved(self, across: int, down: int) -> "Area":
        return Area(self.left + across, self.top + down, self.right + across, self.bottom + down)

    def overlap(self, other: "Area") -> float:
        """The share of this area that the other covers."""
        across = min(self.right, other.right) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(across, 0) * max(down, 0) / (self.width * self.height)


@dataclass(frozen=True)
class Sample:
    step: int
    """The slot [step / rate, (step + 1) / rate), of which this is the first frame."""
    time: float
    image: Image
    frame: VideoFrame
    display_size: Size | None = None
    """The frame's size with square pixels and turned upright; None if it is shown as stored."""
    turns: int = 0
    """Quarter turns anticlockwise that bring the frame upright."""


@dataclass(frozen=True)
class Layout:
    """All that is needed, besides its planes, to rebuild a frame."""

    width: int
    height: int
    format: str
    colorspace: int
    color_range: int

    @classmethod
    def of(cls, frame: VideoFrame) -> "Layout":
        return cls(frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range)

    def new_frame(self, height: int | None = None) -> VideoFrame:
        frame = VideoFrame(self.width, height or self.height, self.format)
        frame.colorspace, frame.color_range = self.colorspace, self.color_range
        return frame


def planes(frame: VideoFrame) -> list[Array]:
    """Views of a planar 8-bit frame's planes, without the padding of their rows."""
    return [
        np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


def top_field(frame: VideoFrame) -> VideoFrame:
    """Of a planar 8-bit frame."""
    if frame.height < 4:
        return frame
    field = Layout.of(frame).new_frame(height=frame.height // 2)
    for target, source in zip(planes(field), planes(frame), strict=True):
        target[:] = source[::2][: len(target)]
    return field


def turned(size: Size, turns: int) -> Size:
    return (size[1], size[0]) if turns % 2 else size


class Converter:
    """Keeps its scalers' tables from frame to frame. Not for use by two threads at once."""

    def __init__(self) -> None:
        self._to_planar = VideoReformatter()
        self._shrinker = VideoReformatter()  # Shrinking and converting apart takes under half the time.
        self._to_rgb = VideoReformatter()

    def progressive(self, frame: VideoFrame) -> VideoFrame:
        """The frame itself, or its top field if it is interlaced."""
        return top_field(self.planar(frame)) if frame.interlaced_frame else frame

    def planar(self, frame: VideoFrame, size: Size | None = None) -> VideoFrame:
        """The frame as 8-bit YUV planes, untouched if it is that already and no size is asked for."""
        kept = frame.format.name in _BYTE_PLANE_FORMATS
        if kept and size is None:
            return frame
        width, height = size or (frame.width, frame.height)
        return self._to_planar.reformat(
            frame,
            width,
            height,
            None if kept else "yuv422p",
            dst_colorspace=None if kept else Colorspace.ITU601,
            interpolation="AREA",
            threads=1,
        )

    def rgb(self, frame: VideoFrame, size: Size, turns: int) -> Image:
        """`size` is that of the result, after turning."""
        width, height = turned(size, turns)
        if frame.format.name == "yuv420p" and width < frame.width and height < frame.height:
            frame = self._shrinker.reformat(frame, width, height, interpolation="AREA", threads=1)
        scaled = self._to_rgb.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
        return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), turns))
