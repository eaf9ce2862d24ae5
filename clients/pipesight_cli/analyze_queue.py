"""Works on several videos at once, and gives their results in order."""

import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from rich.progress import Progress, TaskID

from pipesight_cli.terminal import plain, progress_bar

_T = TypeVar("_T")
Report = Callable[[float, float], None]


def in_turn(works: Sequence[tuple[str, Callable[[Report], _T]]], jobs: int) -> Generator[_T, None, None]:
    """Each work has a title. The bar follows the one whose result is next. Closing this stops them all."""
    stopping = threading.Event()
    watched: dict[int, tuple[Progress, TaskID]] = {}

    def report(number: int, done: float, total: float) -> None:
        if stopping.is_set():
            raise CancelledError
        if watching := watched.get(number):
            watching[0].update(watching[1], completed=done, total=max(total, done) if total else None)

    def run(number: int) -> _T:
        return works[number][1](partial(report, number))

    pool, numbers = ThreadPoolExecutor(jobs, thread_name_prefix="video"), range(len(works))
    try:
        # On this thread, Ctrl-C also ends a wait for a server.
        results = pool.map(run, numbers) if min(jobs, len(works)) > 1 else map(run, numbers)
        for number, (title, _) in enumerate(works):
            with progress_bar() as bar:
                watched[number] = bar, bar.add_task(plain(f"{number + 1}/{len(works)} {title}"), total=None)
                result = next(results)
            del watched[number]
            yield result
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        stopping.set()
        pool.shutdown()
