"""How much video a file's header promises, as opposed to what FFmpeg estimates from the file's remains."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

import av
from av.video.stream import VideoStream

from pipesight_services.video.container import family_of

_AVI_UNFINISHED_LENGTH = 1 << 30
_ASF_FILE_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
_ASF_FIELDS = struct.Struct("<64xQ8xQI")  # play duration in 100 ns, preroll in ms, flags
_ASF_UNFINISHED = 1
_ASF_HEADER_BYTES = 1 << 16


@dataclass(frozen=True)
class Promise:
    start: float
    end: float
    """The timestamps, in seconds, that the file should span."""
    by_any_track: bool = False
    """The header gives one length for the whole file, which a longer audio track may account for."""

    @property
    def duration(self) -> float:
        return max(self.end - self.start, 0.0)


def read_promise(path: Path, stream: VideoStream) -> Promise | None:
    """Returns None for MPEG streams, which state no length, and for recordings that were never closed."""
    family = family_of(stream)
    tick = float(stream.time_base or 0)
    start = (stream.start_time or 0) * tick
    if family in ("mov", "mxf") and stream.duration:
        return Promise(start, start + stream.duration * tick)
    if family == "avi" and 0 < stream.frames < _AVI_UNFINISHED_LENGTH:
        return Promise(start, stream.frames * tick)
    if family == "asf":
        return _asf_promise(path, start)
    # In these two, a track has a duration of its own only when FFmpeg guessed it from the bit rate.
    if family in ("matroska", "flv") and not stream.duration:
        return _tagged_promise(stream, start)
    return None


def _tagged_promise(stream: VideoStream, start: float) -> Promise | None:
    stated = (getattr(stream.container, "duration", None) or 0) / av.time_base
    if stated <= 0:
        return None
    tag = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", ""))
    if tag:
        stated = min(stated, float(tag[1]) * 3600 + float(tag[2]) * 60 + float(tag[3]))
    # Some writers state the last timestamp, others the length.
    return Promise(start, stated if stated > start else start + stated, by_any_track=tag is None)


def _asf_promise(path: Path, start: float) -> Promise | None:
    # FFmpeg drops the stated length exactly when it matters: when the file is shorter than it should be.
    with path.open("rb") as file:
        header = file.read(_ASF_HEADER_BYTES)
    offset = header.find(_ASF_FILE_PROPERTIES)
    if not 0 <= offset <= len(header) - _ASF_FIELDS.size:
        return None
    play, preroll, flags = _ASF_FIELDS.unpack_from(header, offset)
    end = play / 1e7 - preroll / 1e3
    return Promise(start, end, by_any_track=True) if end > 0 and not flags & _ASF_UNFINISHED else None
