"""A copy of a video that browsers play. It is made from the analysis' own samples, and so has its times."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from pipesight_services.arrays import Image
from pipesight_services.video.info import VideoInfo
from pipesight_services.video.pictures import Size
from pipesight_services.video.reader import VideoReader

_MOST_FRAMES_A_SECOND = 30
_LONGEST_SIDE = 1280
_TICK = Fraction(1, 90_000)
# Someone is waiting for it. A key frame each second and no reordering, so that seeks are quick and exact.
_X264 = {"preset": "ultrafast", "crf": "25", "bf": "0", "threads": "2"}
_TAGS = {"colorspace": "smpte170m", "color_range": "tv"}


def review_size(info: VideoInfo) -> Size:
    """Even, as H.264 needs."""
    scale = min(1.0, _LONGEST_SIDE / max(info.width, info.height))
    return max(2, 2 * round(info.width * scale / 2)), max(2, 2 * round(info.height * scale / 2))


def write_playable_copy(video: Path, copy: Path, progress: Callable[[float], object]) -> None:
    """`progress` gets the seconds done, and may raise to stop. Through a gap the last picture stays."""
    with VideoReader(video) as reader, av.open(copy, "w", "mp4", {"movflags": "+faststart"}) as output:
        width, height = size = review_size(reader.info)
        rate = max(1, min(round(reader.info.frame_rate), _MOST_FRAMES_A_SECOND))
        stream = output.add_stream("libx264", rate, {**_X264, **_TAGS, "g": str(rate)})
        stream.codec_context.width, stream.codec_context.height = size
        stream.time_base = stream.codec_context.time_base = _TICK
        latest = -1

        def show(image: Image, time: float) -> None:
            nonlocal latest
            if (tick := round(time / _TICK)) > latest:
                frame = av.VideoFrame.from_ndarray(image, format="rgb24")
                frame.pts, frame.time_base, latest = tick, _TICK, tick
                output.mux(stream.encode(frame))

        black = np.zeros((height, width, 3), np.uint8)
        for sample in reader.samples(_MOST_FRAMES_A_SECOND, size):
            if latest < 0 < round(sample.time / _TICK):
                show(black, 0)  # Or a player would count from the first picture.
            show(sample.image, sample.time)
            progress(sample.time)
        # The end may be lost, and is still part of the timeline.
        if reader.info.duration - latest * _TICK > 2 / rate:
            show(black, reader.info.duration - 1 / rate)
        output.mux(stream.encode())
