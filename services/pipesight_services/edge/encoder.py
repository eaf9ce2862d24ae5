"""H.264 for pictures that cannot be stored as they came."""

import av
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, VideoReformatter

from pipesight_services.edge.coded import MILLISECOND, Coded, stand_in_container

EVERY_FRAME = 1000.0
"""A sampling rate at which a VideoReader leaves no frame out."""

_KEY_FRAME_SECONDS = 1.0
# With zerolatency each frame comes out at once, so that none is inside the encoder when the power goes.
_OPTIONS = {"preset": "superfast", "tune": "zerolatency", "crf": "21"}


class Encoder:
    def __init__(self, size: tuple[int, int], period: float, aspect: "av.AVRational | None" = None) -> None:
        self._period = period
        self._reformatter = VideoReformatter()
        self._latest = -1
        self._first: float | None = None
        holder = stand_in_container()
        self._stream = holder.add_stream("libx264", max(round(1 / period), 1), _OPTIONS)
        codec = self._stream.codec_context
        codec.width, codec.height = (max(side - side % 2, 2) for side in size)
        codec.time_base = MILLISECOND
        codec.gop_size = max(round(_KEY_FRAME_SECONDS / period), 1)
        if aspect:
            codec.sample_aspect_ratio = aspect
        holder.start_encoding()

    def encode(self, frame: av.VideoFrame, time: float) -> list[Coded]:
        stream, codec = self._stream, self._stream.codec_context
        self._first = time if self._first is None else self._first
        if (stamp := round((time - self._first) * 1000)) <= self._latest:
            return []
        frame = self._reformatter.reformat(
            frame, codec.width, codec.height, "yuv420p", dst_color_range=ColorRange.MPEG, threads=1
        )
        self._latest = stamp
        frame.pts, frame.time_base, frame.pict_type = stamp, MILLISECOND, PictureType.NONE
        return [Coded.of(packet, time, self._period, stream) for packet in stream.encode(frame)]
