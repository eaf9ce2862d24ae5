"""How things are timed, and the rows that say so."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

PIPESIGHT = [sys.executable, "-m", "pipesight_cli"]
PEER = [sys.executable, Path(__file__).with_name("peer.py")]

# A process's peak memory starts at its parent's, so a small process stands between.
_LAUNCH = """
import os, sys, time
quiet, start = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)], time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, kilobytes * 1024 / 1e6)
sys.exit(bool(status))
"""


@dataclass(frozen=True)
class Row:
    what: str
    result: object
    beside: str = ""
    target: str = ""
    met: bool = True


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float = 0
    megabytes: float = 0

    def __str__(self):
        used = f" ({self.cpu:.1f} CPU s, {self.megabytes:.0f} MB)" if self.megabytes else ""
        return duration(self.wall) + used

    def beside(self, name, other):
        return f"{name}: {other}; {other.wall / self.wall:.2f} times its speed"


@dataclass(frozen=True)
class Slow:
    """A contender that runs in every third round only."""

    measure: Callable[[], Cost]

    def __call__(self):
        return self.measure()


def duration(seconds):
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.{2 if seconds < 10 else 1}f} s"


def output(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return done.stdout


def process(*command):
    """A contender: one whole process, start-up included."""
    return lambda: Cost(*map(float, output(sys.executable, "-S", "-c", _LAUNCH, *command).split()))


def call(work, *arguments):
    """A contender: one call in this process."""

    def measure():
        start = time.perf_counter()
        work(*arguments)
        return Cost(time.perf_counter() - start)

    return measure


def interleaved(contenders, rounds):
    """Each one's median. They take turns, so that a noisy minute costs them all alike."""
    costs = {name: [] for name in contenders}
    for number in range(rounds):
        for name, measure in contenders.items():
            if number % 3 == 0 or not isinstance(measure, Slow):
                costs[name].append(vars(measure()).values())
    return {name: Cost(*map(statistics.median, zip(*runs, strict=True))) for name, runs in costs.items()}


def apart(work, *arguments):
    """In a process of its own, so that no thread or memory is left behind."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()
