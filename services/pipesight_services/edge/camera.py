"""One connection to an RTSP camera or a V4L2 device."""

from collections.abc import Iterator
from itertools import chain, dropwhile, islice
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from pipesight_services.edge.coded import COPIED_CODECS, Coded, lasting_copy, shown_at
from pipesight_services.edge.encoder import Encoder
from pipesight_services.edge.pictures import Pictures
from pipesight_services.edge.source import Source
from pipesight_services.errors import InputError
from pipesight_services.video.clock import MAX_FRAME_SPACING
from pipesight_services.video.container import ANY_TAGS, find_video, frame_rate_of

SILENCE_SECONDS = 3.0
"""A camera that sends nothing for this long is lost."""

_OPEN_SECONDS = 10.0
_LONGEST_STEP = 10.0
_MOST_REORDERED = 8
_RTSP_OPTIONS = {
    "rtsp_transport": "tcp",  # UDP loses packets, and each loss smears the picture until the next key frame.
    "allowed_media_types": "video",
    "protocol_whitelist": "rtsp,rtsps,rtp,tcp,tls",
}


def open_camera(source: Source) -> InputContainer:
    if source.kind == "v4l2":
        return av.open(source.location, format="v4l2")
    # What FFmpeg reads to learn the format is not yet on disk, and is late for the operator.
    camera = _open_rtsp(source, {"analyzeduration": "700000", "fpsprobesize": "4"})
    if all(stream.codec_context.width for stream in camera.streams.video):
        return camera
    camera.close()  # This camera describes its video only at key frames.
    return _open_rtsp(source, {"analyzeduration": "8000000", "fpsprobesize": "4"})


def _open_rtsp(source: Source, probing: dict[str, str]) -> InputContainer:
    camera: InputContainer = av.open(
        source.location,
        format="rtsp",
        container_options=_RTSP_OPTIONS | source.tls_options | probing,
        timeout=(_OPEN_SECONDS, SILENCE_SECONDS),
        **ANY_TAGS,
    )
    return camera


def camera_frames(camera: InputContainer, pictures: Pictures) -> Iterator[Coded]:
    """Ends or raises when the camera is lost, or when its clock leaps and so has to be met afresh."""
    stream = find_video(camera)
    decoder = stream.codec_context
    if not decoder.width:
        raise InputError("it has sent no key frame")
    period = min(1 / frame_rate_of(stream), MAX_FRAME_SPACING)
    if decoder.name in COPIED_CODECS:
        decode_soon, codec = pictures.decoder_for(stream), lasting_copy(stream)
        for packet, time in _timed(camera, stream, period):
            decode_soon(coded := Coded.of(packet, time, period, codec))
            yield coded
        return
    encoder = Encoder((decoder.width, decoder.height), period, stream.sample_aspect_ratio)
    for packet, time in _timed(camera, stream, period):
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:  # A torn JPEG. The hole that it leaves shows in the timestamps.
            continue
        for frame in frames:
            yield from encoder.encode(frame, time)
            pictures.show(frame)


def _timed(
    camera: InputContainer, stream: VideoStream, period: float
) -> Iterator[tuple["av.Packet[Any]", float]]:
    packets = dropwhile(lambda packet: not packet.is_keyframe, (p for p in camera.demux(stream) if p.size))
    # FFmpeg gives an RTSP stream's first packet no time, and that is often the key frame.
    first = list(islice(packets, 1))
    if first and first[0].pts is None:
        first += islice(packets, _MOST_REORDERED // 2)
    reach = min((time for time in map(shown_at, first) if time is not None), default=0.0) - 2 * period
    for packet in chain(first, packets):
        time = reach + period if (stated := shown_at(packet)) is None else stated
        if not -max(_MOST_REORDERED * period, 1.0) < time - reach < _LONGEST_STEP:
            raise InputError("its clock has leapt")
        reach = max(reach, time)
        yield packet, time
