"""Where the time goes: one histogram, labelled by stage."""

import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from prometheus_client import Histogram

_T = TypeVar("_T")

SECONDS_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, 300)
_SECONDS = Histogram(
    "pipesight_stage_seconds", "Time in each stage, per piece of work.", ["stage"], buckets=SECONDS_BUCKETS
)


class _Counted(threading.local):
    seconds = 0.0


_counted = _Counted()


@contextmanager
def timed(stage: str) -> Iterator[None]:
    """Stages pull from one another, so time in an inner one is left out of the outer one."""
    start, before = time.perf_counter(), _counted.seconds
    try:
        yield
    finally:
        own = max(time.perf_counter() - start - (_counted.seconds - before), 0)
        _counted.seconds += own
        _SECONDS.labels(stage).observe(own)


def timed_items(stage: str, items: Iterable[_T]) -> Generator[_T, None, None]:
    """Times the making of each item. Closing this closes `items`, if that is a generator."""
    source = iter(items)
    try:
        while True:
            with timed(stage):
                try:
                    item = next(source)
                except StopIteration:
                    return
            yield item
    finally:
        if isinstance(source, Generator):
            source.close()
