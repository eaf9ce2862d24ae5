"""The edge agent on 720x480 at 30 frames a second: with its own detector, and with one ten times slower."""

import statistics
import threading
import time
from array import array

import numpy as np
import psutil

import inputs
from measuring import Row, apart
from pipesight_services.detector.detector import LocalDetector
from pipesight_services.edge.agent import Agent, Settings
from pipesight_services.edge.notices import Notices
from pipesight_services.edge.source import Source
from pipesight_services.edge.spool import open_spool
from pipesight_services.edge.watcher import LocalWatcher
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle

LEAST_SHARE, MOST_P95_MS = 0.95, 100
FLAT_MS, FLAT_MEGABYTES = 20, 20  # What counts as flat, between the second tenth of the run and the last.


class TimedWatcher(LocalWatcher):
    def __init__(self, slowdown):
        bundle = Bundle.open()
        self._real, self._slowdown = LocalDetector(bundle.detector, open_backend(bundle)), slowdown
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


def watch(video, folder, slowdown):
    """Runs in a process of its own, so that its memory is the agent's."""
    frames = round(inputs.seconds_of(video) * inputs.FPS)
    watcher, notices, megabytes, cores = TimedWatcher(slowdown), Notices(), [], []
    with open_spool(folder, notices) as spool:
        settings = Settings(Source.parse(str(video)), "benchmark", reserve_bytes=0)
        agent = Agent(settings, spool, watcher, None, notices, lambda _: None)
        (thread := threading.Thread(target=agent.run, args=(threading.Event(),))).start()
        process, start = psutil.Process(), time.monotonic()
        while time.monotonic() - start < frames / inputs.FPS - 0.5:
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


def edge(options, out):
    yield from _rows(options.seconds / 60, out, slowdown=1)


def soak(options, out):
    yield from _rows(options.soak_minutes, out, slowdown=1, flat=True)
    yield from _rows(min(options.soak_minutes, 2), out, slowdown=10, flat=True)


def _rows(minutes, out, slowdown, flat=False):
    run, slow = apart(watch, inputs.long_video(minutes), out / str(slowdown), slowdown), slowdown > 1
    what = f"The agent, {60 * minutes:g} s" + (f", with a detector {slowdown} times slower" if slow else "")
    yield Row(
        f"{what}: frames",
        f"{run['recorded']:.1%} recorded, {run['share']:.1%} detected, on {run['cores']:.2f} cores",
        f"The camera: {inputs.FPS} a second",
        "All recorded" + ("" if slow else f", {LEAST_SHARE:.0%} detected"),
        run["recorded"] == 1 and (slow or run["share"] >= LEAST_SHARE),
    )
    # A frame waits for at most the look before it, and then for its own.
    most = 2 * run["detector"] + MOST_P95_MS if slow else MOST_P95_MS
    yield Row(
        f"{what}: from decoded frame to boxes",
        f"{run['p95']:.0f} ms at the 95th percentile",
        f"The detector alone: {run['detector']:.0f} ms",
        f"Under {most:.0f} ms",
        run["p95"] < most,
    )
    if flat:
        limits = ("delay", "ms", max(FLAT_MS, run["detector"] / 2)), ("memory", "MB", FLAT_MEGABYTES)
        for measure, unit, limit in limits:
            early, late = run[measure]
            figures = f"{late:.0f} {unit}", f"Early: {early:.0f} {unit}", f"Within {limit:.0f} {unit}"
            yield Row(f"{what}: median {measure}, late", *figures, late - early < limit)
