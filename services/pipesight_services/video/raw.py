"""Finds losses in a raw stream, whose parser hides unreadable bytes in the picture next to them."""

from typing import Any

import av
from av.video.stream import VideoStream

from pipesight_services.video.container import family_of

_RAW_FORMATS = ("h264", "hevc", "m4v", "mpegvideo")
_START_CODE = b"\0\0\1"
_LEAST_LOSS = 1 << 16
"""Bytes. Encoders pad their pictures with less."""
_BLANK = bytes(_LEAST_LOSS)
_BYTES_PER_PIXEL = 2
"""Of an uncompressed picture."""


def unreadable_bytes(packet: "av.Packet[Any]", stream: VideoStream) -> int:
    if packet.size <= _LEAST_LOSS or (family := family_of(stream)) not in _RAW_FORMATS:
        return 0
    data = bytes(packet)
    before_start = len(data.partition(_START_CODE)[0])
    if before_start > _LEAST_LOSS:
        return before_start
    codec = stream.codec_context
    too_long = len(data) > _LEAST_LOSS + _BYTES_PER_PIXEL * codec.width * codec.height
    # MPEG-1 and MPEG-2 fill a constant bit rate with zeros.
    return len(data) if too_long or (family != "mpegvideo" and _BLANK in data) else 0
