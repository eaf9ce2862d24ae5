"""Keeps sampled frames on disk until the localizer has decided which of them are wanted."""

import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import cv2
import numpy as np

from pipesight_services.arrays import Array, Image
from pipesight_services.errors import PipesightError
from pipesight_services.video.pictures import Area, Converter, Layout, Sample, Size, planes, top_field, turned

MAX_PICTURE_SIDE = 1280
SEGMENT_BYTES = 64 << 20


@dataclass(frozen=True)
class _Entry:
    segment: IO[bytes]
    offset: int
    image_shape: tuple[int, ...]
    layout: Layout
    plane_shapes: tuple[tuple[int, ...], ...]
    picture_size: Size
    turns: int
    interlaced: bool


class FrameSpool:
    """One thread may put while others read. Reading a step that is not held raises KeyError.

    The files have no names, so they vanish however the process ends.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._entries: dict[int, _Entry] = {}
        self._segments: list[IO[bytes]] = []
        self._converter = Converter()

    def __enter__(self) -> "FrameSpool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._entries.clear()
            self._close_unused_segments()

    def put(self, sample: Sample) -> None:
        shown = _limited(sample.display_size or (sample.frame.width, sample.frame.height))
        width, height = turned(shown, sample.turns)
        oversized = max(sample.frame.width, sample.frame.height) > MAX_PICTURE_SIDE
        # Both fields are kept where they fit: small text needs every line.
        frame = self._converter.progressive(sample.frame) if oversized else sample.frame
        interlaced = frame.interlaced_frame
        frame = self._converter.planar(frame, (width, min(height, frame.height)) if oversized else None)
        shapes = tuple(plane.shape for plane in planes(frame))
        with self._lock:
            try:
                segment, offset = self._append([sample.image, *planes(frame)])
            except OSError as error:
                raise PipesightError(
                    f"cannot keep frames in {self._folder or tempfile.gettempdir()}: {error.strerror};"
                    " free some space there, or set TMPDIR to another folder"
                ) from error
            self._entries[sample.step] = _Entry(
                segment, offset, sample.image.shape, Layout.of(frame), shapes, shown, sample.turns, interlaced
            )

    def image(self, step: int) -> Image:
        """The sample's image, exactly as the networks first saw it."""
        with self._lock:
            entry = self._entries[step]
            entry.segment.seek(entry.offset)
            return _read(entry.segment, entry.image_shape).copy()

    def picture(self, step: int) -> Image:
        """The frame as a player shows it, at its own resolution up to MAX_PICTURE_SIDE."""
        with self._lock:
            entry = self._entries[step]
            entry.segment.seek(entry.offset + int(np.prod(entry.image_shape)))
            frame = entry.layout.new_frame()
            for plane in planes(frame):
                plane[:] = _read(entry.segment, plane.shape)
        converter = Converter()
        return converter.rgb(top_field(frame) if entry.interlaced else frame, entry.picture_size, entry.turns)

    def part(self, step: int, area: Area) -> Image:
        """A piece of `picture` with both its fields, for far less. Its colours are only about right."""
        with self._lock:
            entry = self._entries[step]
            entry.segment.seek(entry.offset + int(np.prod(entry.image_shape)))
            stored = [np.rot90(_read(entry.segment, shape), entry.turns) for shape in entry.plane_shapes]
        luma, blue, red = (_cut(plane, entry.picture_size, area) for plane in stored)
        return cv2.cvtColor(cv2.merge([luma, red, blue]), cv2.COLOR_YCrCb2RGB)

    def release_before(self, step: int) -> None:
        with self._lock:
            self._entries = {held: entry for held, entry in self._entries.items() if held >= step}
            self._close_unused_segments()

    def _append(self, arrays: list[Array]) -> tuple[IO[bytes], int]:
        if not self._segments or self._segments[-1].seek(0, 2) >= SEGMENT_BYTES:
            self._segments.append(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
        segment = self._segments[-1]
        offset = segment.tell()
        segment.writelines(np.ascontiguousarray(array).data for array in arrays)
        segment.flush()
        return segment, offset

    def _close_unused_segments(self) -> None:
        used = {entry.segment for entry in self._entries.values()}
        for segment in set(self._segments) - used:
            self._segments.remove(segment)
            with suppress(OSError):  # On a full disk, closing tries the failed write again.
                segment.close()


def _read(file: IO[bytes], shape: tuple[int, ...]) -> Array:
    return np.frombuffer(file.read(int(np.prod(shape))), np.uint8).reshape(shape)


def _cut(plane: Array, shown: Size, area: Area) -> Array:
    across, down = plane.shape[1] / shown[0], plane.shape[0] / shown[1]
    to_plane = np.array(
        [[across, 0, (area.left + 0.5) * across - 0.5], [0, down, (area.top + 0.5) * down - 0.5]]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, to_plane, (area.width, area.height), None, flags, cv2.BORDER_REPLICATE)


def _limited(size: Size) -> Size:
    scale = min(MAX_PICTURE_SIDE / max(size), 1.0)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
