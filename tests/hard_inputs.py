"""Files that lie about themselves, or ask for far more than they weigh, and what each must give."""

import io
import struct
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import av
import PIL.Image

from numbered_pictures import numbered

FRAMES = 100
"""Four seconds of them."""
_MILLISECOND = Fraction(1, 1000)
_HOUR = 3_600_000
_SIZE = (160, 120)


class Seen(NamedTuple):
    duration: float
    seconds: float


@cache
def _coded(codec, size, frames):
    options = {"preset": "ultrafast"} if codec == "libx264" else {}
    stream = av.open(io.BytesIO(), "w", "mp4").add_stream(
        codec, 25, {"g": "25", **options}, width=size[0], height=size[1]
    )
    stream.container.start_encoding()
    pictures = [numbered(number, _SIZE) for number in range(frames)]
    return stream, [(bytes(one), one.is_keyframe) for p in (*pictures, None) for one in stream.encode(p)]


def video(format, stamp=lambda n: 40 * n, codec="libx264", size=_SIZE, frames=FRAMES, tracks=1, **options):
    """`stamp` gives a frame's timestamp in milliseconds."""
    template, packets = _coded(codec, size, frames)
    with av.open(file := io.BytesIO(), "w", format, container_options=options) as out:
        streams = [out.add_stream_from_template(template, opaque=True) for _ in range(tracks)]
        for stream in streams:
            stream.time_base = Fraction(1, 25) if format == "avi" else _MILLISECOND
        for number, (data, key) in enumerate(packets):
            for stream in streams:
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = stream, _MILLISECOND, key
                packet.pts, packet.duration = stamp(number), 40
                packet.dts = 0 if format == "matroska" else packet.pts
                out.mux(packet)
    return file.getvalue()


def altered(content, marker, offset, new):
    start = content.rindex(marker) + offset
    return content[:start] + new + content[start + len(new) :]


def _avi():
    return video("avi", codec="mpeg4")


def _mpeg_that_grows_to_16383_square():
    content = altered(video("vob", codec="mpeg2video"), b"\0\0\1\xb3", 4, b"\xff\xff\xff")
    return altered(content, b"\0\0\1\xb5\x14", 5, b"\x8b\xe0")


def _cut_off_with_a_stray_stamp():
    content = video("matroska", lambda n: 40 * n + 20_000 * (n == 20))
    return altered(content, b"\x44\x89\x88", 3, struct.pack(">d", 8000))


def _blank_first_half():
    content = video("matroska", frames=2 * FRAMES)
    with av.open(io.BytesIO(content)) as container:
        start, middle = [packet.pos for packet in container.demux()][: FRAMES + 1 : FRAMES]
    return content[:start] + bytes(middle - 30 - start) + content[middle - 30 :]


def _ts(size=_SIZE, frames=FRAMES, **options):
    return video("mpegts", size=size, frames=frames, **options)


VIDEOS = {
    "backwards.mkv": (lambda: video("matroska", lambda n: 40 * (FRAMES - n)), Seen(4, 4)),
    "restarts.mkv": (lambda: video("matroska", lambda n: n % 25 * 40), Seen(4, 4)),
    "stuck.mkv": (lambda: video("matroska", lambda n: min(n, 25) * 40), Seen(4, 4)),
    "circling.mkv": (lambda: video("matroska", lambda n: n % 7 * 40), Seen(4, 4)),
    "leap.mkv": (lambda: video("matroska", lambda n: 40 * n + 20 * _HOUR * (n >= 50)), Seen(72_004, 4)),
    "hourly.mkv": (lambda: video("matroska", lambda n: n * _HOUR, frames=20), Seen(68_400, 0.8)),
    "leap-of-years.mkv": (lambda: video("matroska", lambda n: 40 * n + 10**11 * (n >= 50)), "24 hours"),
    "squeezed.mp4": (lambda: video("mp4", lambda n: n, frames=400), "timestamps are wrong"),
    "squeezed-end.mkv": (
        lambda: video("matroska", lambda n: min(40 * n, 2000 + n), frames=400),
        "timestamps are wrong",
    ),
    "200-a-second.mp4": (lambda: video("mp4", lambda n: 5 * n, frames=400), Seen(2, 2)),
    "states-22-hours.avi": (
        lambda: altered(_avi(), b"strh", 40, struct.pack("<I", 2 * 10**6)),
        Seen(80_000, 4),
    ),
    "states-a-year.avi": (lambda: altered(_avi(), b"strh", 40, struct.pack("<I", 10**9)), "24 hours"),
    "states-less.avi": (lambda: altered(_avi(), b"strh", 40, struct.pack("<I", 10)), Seen(4, 4)),
    "states-60000-square.avi": (lambda: altered(_avi(), b"strf", 12, b"\x60\xea\0\0" * 2), Seen(4, 4)),
    "states-2-to-the-28-frames.mp4": (lambda: altered(video("mp4"), b"stsz", 12, b"\x10\0\0\0"), "damaged"),
    "cut-with-a-stray-stamp.mkv": (_cut_off_with_a_stray_stamp, Seen(8, 4)),
    "blank-start.mkv": (_blank_first_half, Seen(8, 4)),
    "30-tracks.mp4": (lambda: video("mp4", frames=1, tracks=30), "20 tracks"),
    "two-cameras.ts": (lambda: _ts(tracks=2), Seen(4, 4)),
    "sliver.mp4": (lambda: video("mp4", size=(2048, 64), frames=1), "2048x64 cannot be judged"),
    "thumbnail.mp4": (lambda: video("mp4", size=(32, 32), frames=1), "32x32 cannot be judged"),
    "shrinks-to-a-sliver.ts": (lambda: _ts() + _ts((160, 2)) + _ts(), Seen(12, 8)),
    "grows.ts": (lambda: _ts() + _ts((4400, 4000), 1) + _ts(), Seen(8, 8)),
    "grows.mpg": (_mpeg_that_grows_to_16383_square, Seen(4, 3)),
    "joined.mp4": (lambda: video("mp4") * 2, Seen(8, 4)),
    "joined.avi": (lambda: _avi() * 2, Seen(8, 4)),
    "joined.wmv": (lambda: video("asf", codec="mpeg4", packet_size="512") * 2, Seen(8, 4)),
    "joined.flv": (lambda: video("flv") * 2, Seen(8, 4)),
    "joined.mkv": (lambda: video("matroska") * 2, Seen(8, 8)),
    "joined-sizes.mkv": (lambda: video("matroska") + video("matroska", size=(320, 240)), Seen(8, 4)),
    "joined-tracks.ts": (lambda: _ts() + _ts(mpegts_start_pid="600"), Seen(8, 4)),
    "joined-codecs.ts": (lambda: _ts() + _ts(codec="mpeg2video") + _ts(), Seen(12, 8)),
}
"""How to make each, and what it must give: a length and how much of it was seen, or a refusal's cause."""


def still(kind, picture=None, **options):
    (picture or numbered(1).to_image()).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def _half_a_jpeg(then=b""):
    whole = still("JPEG")
    return whole[: len(whole) // 2] + then


def _many_scans():
    content = still("JPEG", PIL.Image.new("L", (1920, 1080)), progressive=True)
    return content[:-2] + content[content.rindex(b"\xff\xda") :][:12] * 100_000 + content[-2:]


def _stating(width, height):
    return altered(still("JPEG"), b"\xff\xc0", 5, struct.pack(">HH", height, width))


def _large_webp():
    blank = still("WEBP", PIL.Image.new("RGB", (64, 64)), lossless=True)
    return altered(blank, b"VP8L", 9, struct.pack("<I", 7999 | 7999 << 14))


STILLS = {
    "65000-square.jpg": (lambda: _stating(65_000, 65_000), "limit of"),
    "8000-square.webp": (_large_webp, "limit of"),
    "scans.jpg": (_many_scans, "64 scans"),
    "sliver.jpg": (lambda: _stating(60_000, 8), "cannot be judged"),
    "cut.jpg": (_half_a_jpeg, "truncated"),
    "cut-and-closed.jpg": (lambda: _half_a_jpeg(b"\xff\xd9"), "truncated"),
    "cut-and-padded.jpg": (lambda: _half_a_jpeg(bytes(20_000)), "truncated"),
    "cut.webp": (lambda: still("WEBP")[:3000], "damaged"),
    "cut.png": (lambda: still("PNG")[:3000], "damaged"),
}
"""How to make each, and the cause of its refusal."""


def write(cases, name, folder):
    (folder / name).write_bytes(cases[name][0]())
    return folder / name
