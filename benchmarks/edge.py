"""The edge agent on 720x480 at 30 frames a second: with its own detector, and with one ten times slower.

python benchmarks/edge.py [--minutes 30] [--slow-minutes 2] [--backend auto]
"""

import argparse
import statistics
import sys
import tempfile
import threading
import time
from array import array
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import av
import numpy as np
import psutil

from pipesight_services.detector.detector import LocalDetector
from pipesight_services.edge.agent import Agent, Settings
from pipesight_services.edge.notices import Notices
from pipesight_services.edge.source import Source
from pipesight_services.edge.spool import open_spool
from pipesight_services.edge.watcher import LocalWatcher
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName

FPS = 30
LEAST_SHARE, MOST_P95_MS = 0.95, 100
FLAT_MS, FLAT_MEGABYTES = 20, 20  # What counts as flat, between the second tenth of the run and the last.


def render(path):
    from pipesight_models.simulation import SurveySettings, write_survey

    write_survey(path, 900_300, SurveySettings(duration=10, fps=FPS, labels=("rupture",)))


def repeat(clip, path, frames):
    with av.open(clip) as source, av.open(path, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        tick = source.streams.video[0].time_base
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in source.demux(video=0) if p.size]
        for number in range(frames):
            lap, index = divmod(number, len(packets))
            data, pts, dts, key = packets[index]
            packet, shift = av.Packet(data), round(lap * len(packets) / FPS / tick)
            packet.stream, packet.time_base, packet.is_keyframe = stream, tick, key
            packet.pts, packet.dts = pts + shift, dts + shift
            target.mux(packet)


class TimedWatcher(LocalWatcher):
    def __init__(self, backend, slowdown):
        bundle = Bundle.open()
        self._real, self._slowdown = LocalDetector(bundle.detector, open_backend(bundle, backend)), slowdown
        self.delays, self.detector_seconds = array("d"), 0.0
        super().__init__(bundle, lambda: self)

    def detect(self, images, confidence):
        start = time.monotonic()
        for _ in range(self._slowdown):
            boxes = self._real.detect(images, confidence)
        self.detector_seconds += time.monotonic() - start
        return boxes

    def looks(self, pictures):
        for look in super().looks(pictures):
            self.delays.append(time.monotonic() - look.picture.decoded_at)
            yield look


def watch(video, frames, backend, slowdown):
    """Runs in a process of its own, so that its memory is the agent's."""
    watcher, notices, megabytes, cores = TimedWatcher(backend, slowdown), Notices(), [], []
    with open_spool(video.with_suffix(""), notices) as spool:
        settings = Settings(Source.parse(str(video)), "benchmark", reserve_bytes=0)
        agent = Agent(settings, spool, watcher, None, notices, lambda _: None)
        (thread := threading.Thread(target=agent.run, args=(threading.Event(),))).start()
        process, start = psutil.Process(), time.monotonic()
        while time.monotonic() - start < frames / FPS - 0.5:
            cores.append(process.cpu_percent(0.5) / 100)
            megabytes.append(process.memory_info().rss / 1e6)
        thread.join()
        recorded = sum(segment.frames for survey in spool.surveys() for segment in survey.manifest.segments)
    delays, memory = np.array_split(1000 * np.array(watcher.delays), 10), np.array_split(megabytes, 10)
    return {
        "share": len(watcher.delays) / frames,
        "recorded": recorded / frames,
        "p95": 1000 * np.percentile(watcher.delays, 95),
        "delay": [np.median(delays[tenth]) for tenth in (1, -1)],
        "memory": [np.median(memory[tenth]) for tenth in (1, -1)],
        "detector": 1000 * watcher.detector_seconds / len(watcher.delays),
        "cores": statistics.mean(cores),
    }


def apart(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def report(run, slow):
    (early, late), (small, large) = run["delay"], run["memory"]
    # A frame waits for at most the look before it, and then for its own.
    most = 2 * run["detector"] + MOST_P95_MS if slow else MOST_P95_MS
    flat = max(FLAT_MS, run["detector"] / 2)
    print(f"  the detector alone takes {run['detector']:.0f} ms; the agent uses {run['cores']:.2f} cores")
    rows = [
        (f"frames recorded: {run['recorded']:.1%}", "all", run["recorded"] == 1),
        (
            f"frames detected: {run['share']:.1%}",
            "none" if slow else f"{LEAST_SHARE:.0%}",
            slow or run["share"] >= LEAST_SHARE,
        ),
        (f"p95 from decoded frame to boxes: {run['p95']:.0f} ms", f"under {most:.0f}", run["p95"] < most),
        (
            f"median delay early and late: {early:.0f} and {late:.0f} ms",
            f"within {flat:.0f}",
            late - early < flat,
        ),
        (
            f"memory early and late: {small:.0f} and {large:.0f} MB",
            f"within {FLAT_MEGABYTES}",
            large - small < FLAT_MEGABYTES,
        ),
    ]
    for figure, target, met in rows:
        print(f"  {figure} (target: {target}){'' if met else '  MISSED'}")
    return all(met for *_, met in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--slow-minutes", type=float, default=2)
    parser.add_argument("--backend", type=BackendName, default=BackendName.AUTO)
    arguments, met = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        apart(render, clip := Path(folder, "clip.mp4"))
        for slowdown, minutes in (
            (1, arguments.minutes),
            (10, min(arguments.slow_minutes, arguments.minutes)),
        ):
            repeat(clip, video := Path(folder, f"{slowdown}.mp4"), frames := round(minutes * 60 * FPS))
            print(
                f"{minutes:g} minutes of simulated H.264, each frame detected {slowdown} times over:",
                flush=True,
            )
            met.append(report(apart(watch, video, frames, arguments.backend, slowdown), slowdown > 1))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
