"""Opens a media file, and nothing that it points at, and finds its video track."""

from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from pipesight_services.errors import InputError
from pipesight_services.video.files import require_content
from pipesight_services.video.hardware import DecoderName, accelerator
from pipesight_services.video.shape import check_shape

_MAX_SIDE = 4096
MAX_PIXELS = _MAX_SIDE * _MAX_SIDE
MAX_HOURS = 24
PIXEL_LIMIT = f"the limit of {MAX_PIXELS:,} pixels ({_MAX_SIDE}x{_MAX_SIDE})"
MPEG_STREAMS = ("mpeg", "mpegts")
"""Formats with no header, whose recordings can be joined end to end, each with its own clock."""
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
"""Makes `av.open` accept tags that are not UTF-8, as PyAV 19 does unasked."""

# Playlists (hls, concat, dash, sdp) and image sequences are left out on purpose.
_DEMUXERS = "mov,matroska,avi,asf,mpeg,mpegts,flv,mxf,dv,mpegvideo,m4v,h264,hevc"
# Most decoders flag a frame that they have patched up. These say nothing unless they are told to fail.
_SILENT_DECODERS = ("hevc", "wmv1", "wmv2", "mjpeg")
_MOST_TRACKS = 20  # Opening a file decodes a picture of each.
_MAX_FRAME_RATE, _FALLBACK_FRAME_RATE = 240.0, 25.0
_STILL_BRANDS = ("avif", "heic", "heix", "mif1")


def open_container(path: Path, decoder: DecoderName = DecoderName.SOFTWARE) -> InputContainer:
    require_content(path)
    try:
        container: InputContainer = av.open(
            f"file:{path}",  # Without the prefix, a colon in the name would select a protocol.
            container_options={
                "format_whitelist": _DEMUXERS,
                "protocol_whitelist": "file",
                "max_streams": str(_MOST_TRACKS),
                # Reads an AVI by its index, so that damage does not shift the times that follow it.
                "fflags": "+sortdts",
            },
            options={"max_pixels": str(MAX_PIXELS)},
            hwaccel=accelerator(decoder),
            **ANY_TAGS,
        )
    except av.error.MemoryError as error:
        raise InputError(f"the header lists over {_MOST_TRACKS} tracks, or is damaged") from error
    except av.FFmpegError as error:
        if _starts_like_mp4(path):
            raise InputError("an MP4 or MOV file whose index (moov) is missing or damaged") from error
        raise InputError("not a video in a supported format") from error
    return container


def find_video(container: InputContainer) -> VideoStream:
    """Returns the main video track, with its decoder set up."""
    if container.metadata.get("major_brand") in _STILL_BRANDS:
        raise InputError("a still image, not a video")
    tracks = [track for track in container.streams.video if not track.disposition & Disposition.attached_pic]
    if not tracks:
        raise InputError("the file has no video track")
    best = container.streams.best("video")
    stream = next((track for track in tracks if track is best), tracks[0])
    decoder = stream.codec_context
    if decoder is None:
        raise InputError("the video's codec is not supported")
    if decoder.width * decoder.height > MAX_PIXELS:
        raise InputError(f"the picture is over {PIXEL_LIMIT}")
    if decoder.width:
        check_shape(decoder.width, decoder.height)
    # More threads cost more CPU time in all, and report damage late or not at all.
    decoder.thread_count = 1
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    if decoder.name in _SILENT_DECODERS:
        decoder.options["err_detect"] = "explode"
    return stream


def family_of(stream: VideoStream) -> str:
    """The demuxer's first name: "mov" stands for MP4 too, and "matroska" for WebM."""
    return stream.container.format.name.split(",")[0]


def frame_rate_of(stream: VideoStream) -> float:
    rates = [stream.average_rate, stream.guessed_rate]
    if stream.start_time is None:  # A raw stream: its demuxer says 25, whatever the codec's header says.
        rates.insert(0, stream.codec_context.framerate)
    return next((float(rate) for rate in rates if rate and 0 < rate <= _MAX_FRAME_RATE), _FALLBACK_FRAME_RATE)


def check_duration(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(f"the video is longer than the limit of {MAX_HOURS} hours")


def _starts_like_mp4(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8)[4:] == b"ftyp"
