"""Decodes a video once, and samples it by timestamp."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import av
from av.video.codeccontext import VideoCodecContext

from pipesight_services.errors import InputError
from pipesight_services.video.clock import Picture
from pipesight_services.video.container import (
    MAX_HOURS,
    MPEG_STREAMS,
    PIXEL_LIMIT,
    check_duration,
    find_video,
    open_container,
)
from pipesight_services.video.coverage import Gap, GapReason
from pipesight_services.video.declared import declared_holes
from pipesight_services.video.hardware import DecoderName
from pipesight_services.video.info import HOLES_TAG, SIMULATED_TAG, VideoInfo
from pipesight_services.video.pictures import Converter, Sample, Size, turned
from pipesight_services.video.promise import Promise, read_promise
from pipesight_services.video.timeline import Timeline, slot_of

__all__ = ["IMAGE_SIZE", "Sample", "VideoReader"]

IMAGE_SIZE = (320, 256)
_MAX_PIXEL_ASPECT = 4.0


class VideoReader:
    """Raises InputError at once for a file that gives no picture. Later losses become `gaps`.

    `info.duration` is the stated one (0 if unknown) until sampling ends, and then the real one, including
    any end that was cut off. Close the reader only when no other thread is sampling.
    """

    def __init__(
        self,
        path: Path,
        decoder: DecoderName = DecoderName.SOFTWARE,
        stalled: Callable[[], None] = lambda: None,
    ) -> None:
        """`stalled` is called now and then while no picture can be decoded. To give up, it raises."""
        self._reopen, self._open = partial(open_container, path, decoder), ExitStack()
        self._files = self._open.enter_context(
            ExitStack()
        )  # They close last, after their codecs have stopped.
        self._container = self._files.enter_context(self._reopen())
        try:
            self._stream = find_video(self._container)
            tags = {key.lower(): value for key, value in self._container.metadata.items()}
            self._holes = declared_holes(tags.get(HOLES_TAG.lower()))
            promise = read_promise(path, self._stream)
            duration = self._stated_duration(promise)
            self._timeline = Timeline(self._container, self._stream, promise, self._new_codec, stalled)
            self._open.callback(self._timeline.close)
            # Only a decoded frame tells of rotation and interlacing.
            frames = self._timeline.frames()
            first = next(frames, None)
            if first is None:
                sized = self._stream.codec_context.width
                cause = "it is damaged" if sized else f"it is damaged or over {PIXEL_LIMIT}"
                raise InputError(f"no picture of the video can be decoded: {cause}")
        except BaseException:
            self.close()
            raise
        frame = first[1].frame
        self._frames = chain([first], frames)
        self._first_size = (frame.width, frame.height)
        self._turns = round(frame.rotation / 90) % 4
        self._stated_aspect = self._stream.sample_aspect_ratio
        width, height = self._display_size(first[1])
        self.gaps: list[Gap] = self._timeline.gaps
        self.info = VideoInfo(
            duration=duration,
            width=width,
            height=height,
            codec=self._stream.codec_context.codec.canonical_name,
            frame_rate=self._timeline.frame_rate,
            interlaced=frame.interlaced_frame,
            simulated=tags.get("comment") == SIMULATED_TAG,
        )

    def __enter__(self) -> "VideoReader":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._open.close()

    def samples(self, rate: float, size: Size = IMAGE_SIZE) -> Iterator[Sample]:
        """Yields the first sound frame of each slot of 1 / rate seconds that has one."""
        self._timeline.sample_at(rate)
        converter = Converter()
        last_step = -1
        ahead = deque(self._holes)
        for time, picture in self._frames:
            while ahead and ahead[0].start <= time:
                self.gaps.append(ahead.popleft())
            step = slot_of(time, rate)
            if step > last_step:
                last_step, frame = step, picture.frame
                image = converter.rgb(converter.progressive(frame), size, self._turns)
                yield Sample(step, time, image, frame, self._display_size(picture), self._turns)
        self.gaps.extend(ahead)
        ends = (self._timeline.duration, *(hole.end for hole in self._holes))
        if (recorded := self._timeline.duration) < max(ends):
            self.gaps.append(Gap(recorded, max(ends), GapReason.MISSING))
        self.info = replace(self.info, duration=max(ends))

    def _new_codec(self) -> VideoCodecContext:
        return find_video(self._files.enter_context(self._reopen())).codec_context

    def _stated_duration(self, promise: Promise | None) -> float:
        if promise is not None:
            check_duration(promise.duration)
            return promise.duration
        if self._container.format.name not in MPEG_STREAMS:
            return 0.0
        # An estimate, which one leap of the clock makes absurd: no reason to refuse the file.
        estimate = (self._container.duration or 0) / av.time_base
        return estimate if 0 < estimate <= MAX_HOURS * 3600 else 0.0

    def _display_size(self, picture: Picture) -> Size:
        frame = picture.frame
        # The container's aspect overrides the codec's, but describes only the size that the video began with.
        unchanged = (frame.width, frame.height) == self._first_size
        aspect = float(self._stated_aspect or 1) if unchanged else picture.pixel_aspect
        if not 1 / _MAX_PIXEL_ASPECT <= aspect <= _MAX_PIXEL_ASPECT:
            aspect = 1.0
        return turned((max(round(frame.width * aspect), 1), frame.height), self._turns)
