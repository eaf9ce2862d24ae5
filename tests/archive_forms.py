"""Saves a video in each form that sewer archives hold: `FORMS[name](source, folder)` returns the new file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import accumulate, count, cycle, takewhile
from pathlib import Path

import av
import numpy as np
from av.codec.context import Flags
from av.stream import Disposition

AUDIO_RATE = 32000
LATIN_1_TITLE = "Schachtstra\xdfe M\xfcnchen"
BITS_PER_PIXEL = 0.3

_X264 = {"preset": "superfast", "crf": "21", "g": "50"}
# A pool's threads lower their own priority, and starve beside other tests.
_X265 = {"preset": "ultrafast", "crf": "21", "x265-params": "log-level=none:keyint=50:pools=none"}
_MPEG = {"g": "15", "bf": "2"}
_BT709, _FULL_RANGE = 1, 2


@dataclass(frozen=True)
class Form:
    name: str
    codec: str = "libx264"
    options: dict[str, str] = field(default_factory=lambda: _X264)
    format: str | None = None
    size: tuple[int, int] | None = None
    rate: Fraction = Fraction(25)
    pixel_format: str = "yuv420p"
    pixel_aspect: Fraction | None = None
    fourcc: str | None = None
    interlaced: bool = False
    bt709_full_range: bool = False
    rotated: bool = False
    spacings: tuple[float, ...] = ()
    """Seconds from frame to frame, repeated; empty for a constant rate."""
    hold: float = 0.0
    """Seconds for which each picture is repeated."""
    first_timestamp: float = 0.0
    audio: str | None = None
    audio_overrun: float = 0.0
    data_track: bool = False
    cover_art: bool = False
    tags: dict[str, str] = field(default_factory=dict)
    unfinished: bool = False
    """Written as to a pipe, so with no index or length, as a recorder that loses power leaves it."""

    def __call__(self, source: Path, folder: Path) -> Path:
        return self.save(_decode(source), folder)

    def save(self, pictures: Iterable[tuple[float, float, av.VideoFrame]], folder: Path) -> Path:
        """Encodes pictures, each given with the start and end of its time on screen."""
        path = folder / self.name
        with (
            path.open("wb") as file,
            av.open(_Pipe(file) if self.unfinished else file, "w", self.format) as out,
        ):
            out.metadata.update(self.tags)
            video = audio = converted = None
            for time, picture in self._resample(pictures):
                if video is None:
                    video = self._add_video(out, *(self.size or (picture.width, picture.height)))
                    audio = _Silence(out, self.audio, self.first_timestamp) if self.audio else None
                    self._add_extras(out)
                if picture is not converted:
                    frame, converted = self._convert(picture, video), picture
                frame.pts, frame.time_base = round((self.first_timestamp + time) * self.rate), 1 / self.rate
                out.mux(video.encode(frame))
                if audio:
                    audio.fill_to(time)
            out.mux(video.encode())
            if audio:
                audio.fill_to(time + self.audio_overrun)
                out.mux(audio.stream.encode())
        return path

    def _resample(self, pictures):
        times = accumulate(cycle(self.spacings), initial=0.0) if self.spacings else count(0.0, 1 / self.rate)
        time, shown, shown_until = next(times), None, 0.0
        for start, end, picture in pictures:
            last = max(start, end - 1 / self.rate)
            while time < end - 1e-4:
                if time >= shown_until - 1e-4:
                    shown, shown_until = picture, time + self.hold
                yield time, shown
                written, time = time, next(times)
        if self.spacings and last - written > 1 / self.rate:  # Keeps the video's length.
            yield last, picture

    def _add_video(self, out, width, height):
        video = out.add_stream(self.codec, rate=self.rate, options=dict(self.options))
        encoder = video.codec_context
        encoder.width, encoder.height = (height, width) if self.rotated else (width, height)
        encoder.pix_fmt = self.pixel_format
        encoder.thread_count = 1
        if "crf" not in self.options:
            encoder.bit_rate = int(BITS_PER_PIXEL * width * height * self.rate)
        if self.pixel_aspect:
            encoder.sample_aspect_ratio = self.pixel_aspect
        if self.fourcc:
            encoder.codec_tag = self.fourcc
        if self.interlaced:
            encoder.flags |= Flags.interlaced_dct | Flags.interlaced_me
        if self.bt709_full_range:
            encoder.colorspace, encoder.color_range = _BT709, _FULL_RANGE
        if self.rotated:
            video.set_display_rotation(90)
        return video

    def _add_extras(self, out):
        if self.data_track:
            packet = av.Packet(b"distance=0.0")
            packet.stream, packet.time_base = out.add_data_stream("bin_data"), Fraction(1)
            packet.pts = packet.dts = int(self.first_timestamp)
            out.mux(packet)
        if self.cover_art:
            cover = out.add_stream("mjpeg", width=1280, height=960, pix_fmt="yuvj420p")
            cover.disposition = Disposition.attached_pic
            out.mux(
                cover.encode(av.VideoFrame.from_ndarray(np.zeros((960, 1280, 3), np.uint8))) + cover.encode()
            )

    def _convert(self, picture, video):
        if self.rotated:
            picture = av.VideoFrame.from_ndarray(np.rot90(picture.to_ndarray(format="rgb24"), -1).copy())
        matrix, full = ("ITU709", True) if self.bt709_full_range else ("ITU601", "yuvj" in self.pixel_format)
        frame = picture.reformat(
            video.codec_context.width,
            video.codec_context.height,
            self.pixel_format,
            dst_colorspace=matrix,
            dst_color_range="JPEG" if full else "MPEG",
            interpolation="BICUBIC",
            threads=1,
        )
        frame.pict_type = av.video.frame.PictureType.NONE
        return frame


class _Pipe:
    def __init__(self, file):
        self.name, self.write = file.name, file.write


class _Silence:
    def __init__(self, out, codec, start):
        self.stream = out.add_stream(codec, rate=AUDIO_RATE, layout="mono", bit_rate=64000)
        self._start, self._written = round(start * AUDIO_RATE), 0

    def fill_to(self, time):
        while self._written < time * AUDIO_RATE:
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 2048), np.int16), layout="mono")
            frame.sample_rate, frame.time_base = AUDIO_RATE, Fraction(1, AUDIO_RATE)
            frame.pts = self._start + self._written
            self._written += frame.samples
            self.stream.container.mux(self.stream.encode(frame))


def _decode(source: Path) -> Iterator[tuple[float, float, av.VideoFrame]]:
    with av.open(f"file:{source}") as container:
        stream = container.streams.video[0]
        frames = container.decode(stream)
        held = next(frames)
        origin, start = held.time, 0.0
        for frame in frames:
            end = frame.time - origin
            yield start, end, held
            start, held = end, frame
        yield start, start + 1 / float(stream.average_rate), held


def joined(name: str, first: Form, second: Form) -> Callable[[Path, Path], Path]:
    """Two recordings, each of half the source and with a clock of its own, put end to end."""

    def save(source: Path, folder: Path) -> Path:
        with av.open(f"file:{source}") as container:
            middle = container.duration // av.time_base // 2
        halves = (
            (
                (start, min(end, middle), p)
                for start, end, p in takewhile(lambda p: p[0] < middle, _decode(source))
            ),
            ((start - middle, end - middle, p) for start, end, p in _decode(source) if end > middle),
        )
        data = [
            replace(form, name=name).save(half, folder).read_bytes()
            for form, half in zip((first, second), halves, strict=True)
        ]
        (folder / name).write_bytes(b"".join(data))
        return folder / name

    return save


def _with_latin_1_tags(source: Path, folder: Path) -> Path:
    stand_in = "?" * len(LATIN_1_TITLE)
    path = replace(_DIVX, name="tagged.avi", tags={"title": stand_in, "comment": stand_in})(source, folder)
    path.write_bytes(path.read_bytes().replace(stand_in.encode(), LATIN_1_TITLE.encode("latin-1")))
    return path


_PS = Form("mpeg2.mpg", "mpeg2video", _MPEG, format="vob")
_TS = Form("h264.ts")
_DIVX = Form("divx.avi", "mpeg4", {"g": "50", "bf": "1"}, fourcc="DX50")

FORMS: dict[str, Callable[[Path, Path], Path]] = {
    "h264": Form("h264.mp4"),
    "h265": Form("h265.mkv", "libx265", _X265),
    "mpeg1": Form("mpeg1.mpg", "mpeg1video", _MPEG, size=(352, 288), audio="mp2"),
    "mpeg2_interlaced": replace(_PS, size=(720, 576), interlaced=True, pixel_aspect=Fraction(16, 15)),
    "mpeg2_ts": Form("mpeg2.ts", "mpeg2video", _MPEG, rate=Fraction(30000, 1001)),
    "h264_interlaced": Form("interlaced.mts", format="mpegts", interlaced=True),
    "raw_h264": Form("raw.h264", rate=Fraction(15)),
    "raw_h265": Form("raw.hevc", "libx265", _X265, rate=Fraction(10)),
    "divx": _DIVX,
    "h264_avi": Form("h264.avi"),
    "wmv": Form("wmv2.wmv", "wmv2", {"g": "50"}, audio="wmav2", audio_overrun=3),
    "mjpeg_mov": Form("mjpeg.mov", "mjpeg", {"qmax": "5"}, pixel_format="yuvj422p", rate=Fraction(10)),
    "bt709_full_range": Form("bt709.mp4", bt709_full_range=True),
    "ten_bit": Form("ten-bit.mkv", pixel_format="yuv422p10le", interlaced=True),
    "non_square_pixels": Form("anamorphic.mp4", size=(352, 480), pixel_aspect=Fraction(20, 11)),
    "rotated": Form("rotated.mov", rotated=True),
    "variable_rate": Form("variable.mp4", spacings=(0.04, 0.12, 0.04, 0.2, 0.08, 0.28)),
    "irregular_frames": Form("irregular.mkv", spacings=(1, 0.4, 2, 0.2, 1, 6, 0.6, 1, 0.4, 1, 3, 1, 0.2, 1)),
    "repeated_frames": Form("repeated.mp4", hold=1),
    "late_start": replace(_TS, name="late.ts", first_timestamp=36000),
    "late_start_mkv": Form("late.mkv", first_timestamp=8653),
    "wrapping_clock": replace(_TS, name="wrapping.ts", first_timestamp=2**33 // 90000 - 3),
    "restarting_clock": joined("restarting.mpg", _PS, _PS),
    "resolution_change": joined("resized.mpg", _PS, replace(_PS, size=(352, 288))),
    "extra_tracks": Form("tracks.ts", audio="mp2", data_track=True),
    "longer_audio": Form("longer-audio.mkv", audio="aac", audio_overrun=10),
    "cover_art": Form("cover.mp4", audio="aac", audio_overrun=10, cover_art=True),
    "latin1_tags": _with_latin_1_tags,
    "no_index_avi": replace(_DIVX, name="unfinished.avi", unfinished=True),
    "no_index_mkv": Form("unfinished.mkv", audio="pcm_s16le", unfinished=True),
    "odd_name": Form("H_12:30 管道 Straße 100%d~G.MP4", format="mp4"),
}
