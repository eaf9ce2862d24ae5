"""The benchmarks' simulated inputs. Each is made once, and kept in build/benchmarks/inputs."""

import itertools
import shutil
import sys
from functools import wraps
from pathlib import Path

import av

from measuring import PEER, output
from pipesight_models.simulation import SurveySettings, write_stills, write_survey, write_surveys

CACHE = Path(__file__).parents[1] / "build" / "benchmarks"
FPS, BIT_RATE = 30, 2_500_000
CLIP_SECONDS = 3
SEED = 970_000  # No network was trained on these seeds, and no code was tuned on them.


def kept(name):
    """The function writes a file or folder, which gets its name only when it is whole."""

    def decorate(write):
        @wraps(write)
        def path(*values):
            whole = CACHE / "inputs" / name.format(*values)
            if not whole.exists():
                print(f"Making {whole.name}, once.", file=sys.stderr, flush=True)
                shutil.rmtree(workshop := CACHE / "unfinished" / whole.name, ignore_errors=True)
                workshop.mkdir(parents=True)
                write(workshop / whole.name, *values)
                whole.parent.mkdir(exist_ok=True)
                (workshop / whole.name).rename(whole)
                shutil.rmtree(workshop)
            return whole

        return path

    return decorate


def encode(source, target, start=0, seconds=None, size=None, bit_rate=BIT_RATE):
    """With x264's defaults, as `ffmpeg -c:v libx264 -b:v RATE` does."""
    with av.open(source) as reader, av.open(target, "w") as writer:
        stream = writer.add_stream("libx264", FPS, {"b": str(bit_rate)})
        original = reader.streams.video[0].cctx
        stream.cctx.width, stream.cctx.height = size or (original.width, original.height)
        stream.cctx.thread_type = "FRAME"  # x264's default. PyAV's would cut each picture into slices.
        frames = itertools.islice(reader.decode(video=0), start * FPS, seconds and (start + seconds) * FPS)
        for number, frame in enumerate(frames):
            frame.pts, frame.time_base = number, 1 / stream.codec_context.framerate
            frame.pict_type = av.video.frame.PictureType.NONE
            writer.mux(stream.encode(frame))
        writer.mux(stream.encode())


def remux(source, cuts):
    """Writes each (path, first frame, count) without encoding again. The source repeats end to end."""
    with av.open(source) as reader:
        original = reader.streams.video[0]
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in reader.demux(original) if p.size]
        for path, first, count in cuts:
            with av.open(path, "w") as writer:
                stream, latest = writer.add_stream_from_template(original), -1
                for number in itertools.count(first):
                    lap, index = divmod(number, len(packets))
                    data, pts, dts, key = packets[index]
                    shift = round((lap * len(packets) - first) / FPS / original.time_base)
                    # A cut before a picture that is shown earlier would leave a hole.
                    if number >= first + count and pts + shift > latest:
                        break
                    packet, latest = av.Packet(data), max(latest, pts + shift)
                    packet.stream, packet.time_base, packet.is_keyframe = stream, original.time_base, key
                    packet.pts, packet.dts = pts + shift, dts + shift
                    writer.mux(packet)


def seconds_of(video):
    with av.open(video) as container:
        return container.duration / av.time_base


@kept("survey.mp4")
def survey(path):
    """218 s of 720x480. The simulator encodes in haste, which would make decoding cheaper than it is."""
    write_survey(master := path.with_name("master.mp4"), SEED, SurveySettings(230, bit_rate=4 * BIT_RATE))
    encode(master, path, seconds=218)


@kept("clip.mp4")
def clip(path):
    encode(survey(), path, start=30, seconds=10)


@kept("1080p.mp4")
def full_hd(path):
    """A minute: 15 s of the survey, scaled up, four times over."""
    encode(survey(), part := path.with_name("part.mp4"), 20, 15, (1920, 1080), bit_rate=8_000_000)
    remux(part, [(path, 0, 60 * FPS)])


@kept("{:g}-minutes.mp4")
def long_video(path, minutes):
    remux(survey(), [(path, 0, round(minutes * 60 * FPS))])


@kept("{}-clips")
def clips(path, count):
    """Each starts at a key frame of the survey. Those that start at the same one differ in length."""
    with av.open(survey()) as container:
        keys = [number for number, packet in enumerate(container.demux(video=0)) if packet.is_keyframe]
    path.mkdir()
    cuts = ((n, *divmod(n, len(keys))) for n in range(count))
    remux(survey(), [(path / f"{n:03}.mp4", keys[key], CLIP_SECONDS * FPS + 4 * lap) for n, lap, key in cuts])


@kept("{}-surveys")
def surveys(path, count):
    """With their truth and log. The analysis reads three frames a second, so no more are rendered."""
    write_surveys(path, count, SEED + 1, SurveySettings(fps=3))


@kept("stills")
def stills(path):
    write_stills(path, 64, SEED, SurveySettings())


@kept("peer")
def peer_models(path):
    output(*PEER, "export", path, stills())
