"""The picture at a time that a reviewer chose."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av

from pipesight_services.jpeg import jpeg_bytes
from pipesight_services.review.playable import review_size
from pipesight_services.video.pictures import Converter
from pipesight_services.video.reader import VideoReader

_SLACK_SECONDS = 0.002
_SAMPLES_A_SECOND = 30

ReadRange = Callable[[int, int], Iterator[bytes]]


def from_playable_copy(read: ReadRange, size: int, time: float) -> bytes:
    """It seeks, so only a second of the copy is fetched and decoded."""
    with av.open(io.BufferedReader(_RangedFile(read, size), 256 << 10), "r", "mp4") as container:
        container.seek(int((time + _SLACK_SECONDS) * av.time_base))
        frames = container.decode(video=0)
        shown = next(frames)
        for frame in frames:
            if (frame.time or 0) > time + _SLACK_SECONDS:
                break
            shown = frame
        return jpeg_bytes(shown.to_ndarray(format="rgb24"))


def from_original(video: Path, time: float) -> bytes:
    """Seeking in old archives is unreliable, so this decodes all that comes before."""
    with VideoReader(video) as reader:
        samples = reader.samples(_SAMPLES_A_SECOND, (2, 2))
        shown = next(samples)
        for sample in samples:
            if sample.time > time + _SLACK_SECONDS:
                break
            shown = sample
        converter = Converter()
        picture = converter.rgb(converter.progressive(shown.frame), review_size(reader.info), shown.turns)
    return jpeg_bytes(picture)


class _RangedFile(io.RawIOBase):
    def __init__(self, read: ReadRange, size: int) -> None:
        self._read = read
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._size)
        data = b"".join(self._read(self._position, end)) if self._position < end else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
