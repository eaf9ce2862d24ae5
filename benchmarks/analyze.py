"""`pipesight analyze` on each kind of input, as a whole process."""

import sys

import inputs
from measuring import PEER, PIPESIGHT, Row, Slow, duration, interleaved, process

INT8, DEFAULT, DECODING = "YOLOv8n, OpenVINO INT8, 320 px", "YOLOv8n, PyTorch, 640 px", "Decoding alone"
LEAST_SPEED_UPS = {INT8: 2, DEFAULT: 7}
MOST_HELP_SECONDS, MOST_CLIP_SECONDS = 0.3, 2.5
MOST_PER_MINUTE, MOST_MEGABYTES = 1.1, 1000
MOST_FOR_COUNTER = 1.15

_DECODE = """
import sys, av
for video in sys.argv[1:]:
    with av.open(video) as container:
        container.streams.video[0].thread_type = "AUTO"
        for frame in container.decode(video=0):
            pass
"""
_COUNTER = """
import sys, pathlib
from pipesight_services.distance.request import DistanceRequest
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.pipeline import Pipeline
bundle, request = Bundle.open(), DistanceRequest(read_counter=sys.argv[2] == "with")
Pipeline.local(bundle, open_backend(bundle)).analyze(pathlib.Path(sys.argv[1]), distances=request)
"""


def analysis(video, out, *flags):
    """A clip goes first, untimed, so that the compiled networks are cached, as after any first run."""
    command = [*PIPESIGHT, "analyze", "--again", "--out", out, *flags]
    if not (warmed := out / f"warmed{''.join(flags)}").exists():
        process(*command, inputs.clip())()
        warmed.touch()
    return process(*command, video)


def peer(source, kind=INT8, device="cpu"):
    model = "yolov8n_int8_openvino_model" if kind == INT8 else "yolov8n.pt"
    return process(*PEER, "predict", inputs.peer_models() / model, source, device)


def decoding(*videos):
    return process(sys.executable, "-c", _DECODE, *videos)


def analyze(options, out):
    video, others = options.video or inputs.survey(), ("--precision float32", "--backend onnxruntime")
    peer(inputs.clip())()  # Its libraries, too, are then in the system's cache.
    contenders = {
        "ours": analysis(video, out),
        INT8: peer(video),
        DEFAULT: Slow(peer(video, DEFAULT)),
        DECODING: decoding(video),
        **{flags: Slow(analysis(video, out, *flags.split())) for flags in others},
    }
    costs = interleaved(contenders, options.rounds)
    ours, what = costs["ours"], video.name if options.video else "218 s of 720x480"
    for name, least in LEAST_SPEED_UPS.items():
        met = costs[name].wall >= least * ours.wall
        yield Row(what, ours, ours.beside(name, costs[name]), f"{least} times", met)
    yield Row(what, ours, ours.beside(DECODING, costs[DECODING]))
    for flags in others:
        yield Row(f"With `{flags}`", costs[flags], costs[flags].beside(INT8, costs[INT8]))


def sizes(options, out):
    starts = {"help": process(*PIPESIGHT, "--help"), "bare": process(sys.executable, "-c", "")}
    ours, bare = interleaved(starts, 3 * options.rounds).values()
    met = ours.wall < MOST_HELP_SECONDS
    yield Row("`--help`", ours, f"Python alone: {bare}", f"Under {MOST_HELP_SECONDS} s", met)

    ours, beside = _beside_peer(inputs.clip(), out, options.rounds)
    yield Row("A 10 s clip", ours, beside, f"Under {MOST_CLIP_SECONDS} s", ours.wall < MOST_CLIP_SECONDS)
    few = -(-options.rounds // 3)
    yield Row("A minute of 1080p, 8 Mbit/s", *_beside_peer(inputs.full_hd(), out, few))
    if options.data and (real := options.data / "footage" / "clay-run.mp4").exists():
        yield Row("The real clay run: 218 s, one frame a second", *_beside_peer(real, out, few))


def long(options, out):
    """Each is timed once. Both repeat the same survey, so their minutes are alike."""
    shorter, longer = map(inputs.long_video, options.minutes)
    contenders = {
        "shorter": analysis(shorter, out),
        DECODING: decoding(shorter),
        "longer": analysis(longer, out),
    }
    first, floor, second = interleaved(contenders, 1).values()
    yield Row(f"{options.minutes[0]:g} minutes", first, first.beside(DECODING, floor))
    usual, pace = (
        60 * cost.wall / inputs.seconds_of(video) for cost, video in ((first, shorter), (second, longer))
    )
    yield Row(
        f"{options.minutes[1]:g} minutes",
        second,
        f"{duration(pace)} a minute, {pace / usual:.2f} times the shorter one's",
        f"At most {MOST_PER_MINUTE} times, under {MOST_MEGABYTES} MB",
        pace <= MOST_PER_MINUTE * usual and second.megabytes < MOST_MEGABYTES,
    )


def folder(options, out):
    what = f"{options.clips} clips of about {inputs.CLIP_SECONDS} s"
    yield Row(what, *_beside_peer(inputs.clips(options.clips), out, 1))


def counter(options, out):
    video = options.video or inputs.survey()
    contenders = {mode: process(sys.executable, "-c", _COUNTER, video, mode) for mode in ("with", "without")}
    read, unread = interleaved(contenders, options.rounds).values()
    met = max(read.wall / unread.wall, read.cpu / unread.cpu) <= MOST_FOR_COUNTER
    target = f"At most {MOST_FOR_COUNTER} times its wall and CPU time"
    yield Row("An analysis that reads the counter", read, f"One that does not: {unread}", target, met)


def _beside_peer(source, out, rounds):
    ours, theirs = interleaved({"ours": analysis(source, out), INT8: peer(source)}, rounds).values()
    return ours, ours.beside(INT8, theirs)
