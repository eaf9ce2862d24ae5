"""The throughput of the simulator and of training."""

import re
import shutil
import subprocess
import time

import inputs
from analyze import analysis
from measuring import PEER, PIPESIGHT, Cost, Row, interleaved, process

_EPOCHS = 3  # The first warms up, and the last also draws the curves. The second is timed.
_SIMULATED_SECONDS, _SURVEYS = 10, 3


def training(options, out):
    cost = process(
        *PIPESIGHT, "simulate", out / "made", "--duration", _SIMULATED_SECONDS, "--seed", inputs.SEED
    )()
    seconds = inputs.seconds_of(next((out / "made").glob("*.mp4")))
    result = f"{cost}; {seconds * inputs.FPS / cost.wall:.0f} frames a second"
    yield Row(f"`simulate`: {seconds:.0f} s of 720x480", result, cost.beside("Real time", Cost(seconds)))

    stills = shutil.copytree(inputs.stills(), out / "stills")  # The peer writes beside them.
    count = len(list(stills.rglob("*.jpg")))
    theirs = _epoch(*PEER, "train", inputs.peer_models() / "yolov8n.pt", stills, _EPOCHS, out / "peer")
    for part in ("detector", "features"):
        ours = _epoch(*PIPESIGHT, "train", part, stills, "--epochs", _EPOCHS, "--out", out / part)
        result = f"{ours}; {count / ours.wall:.0f} stills a second"
        yield Row(
            f"`train {part}`: an epoch of {count} stills", result, ours.beside("YOLOv8n at 320 px", theirs)
        )

    surveys = inputs.surveys(_SURVEYS)
    settings = ["--log", surveys / "log.csv", "--epochs", 1, "--out", out / "localizer"]
    contenders = {
        "ours": process(*PIPESIGHT, "train", "localizer", surveys, *settings),
        "floor": analysis(surveys, out),
    }
    ours, floor = interleaved(contenders, 1).values()
    what = f"`train localizer`: {_SURVEYS} surveys, one epoch, from the videos to a bundle"
    yield Row(what, ours, ours.beside("Analysing them", floor))


def _epoch(*command):
    """From the line that ends the first epoch to the one that ends the second."""
    ends, lines = [], []
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        for line in run.stdout:
            lines.append(line)
            if re.search(r" epoch \d+/", line):
                ends.append(time.perf_counter())
            if len(ends) == 2:
                run.kill()
                return Cost(ends[1] - ends[0])
    raise RuntimeError("".join(lines).strip())
