"""Runs a producer ahead of its consumer, on another core."""

import queue
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

_T = TypeVar("_T")


@contextmanager
def prefetched(items: Iterable[_T], depth: int) -> Iterator[Iterator[_T]]:
    """The producer's error is raised in the consumer. On exit, for any reason, the producer has stopped."""
    ready: queue.SimpleQueue[tuple[_T] | None] = queue.SimpleQueue()
    room, stopping = threading.Semaphore(depth), threading.Event()

    def produce() -> None:
        try:
            for item in items:
                room.acquire()
                if stopping.is_set():
                    return
                ready.put((item,))
        finally:
            ready.put(None)

    def consume() -> Iterator[_T]:
        while (entry := ready.get()) is not None:
            room.release()
            yield entry[0]
        producer.result()

    with ThreadPoolExecutor(1, thread_name_prefix="prefetch") as pool:
        producer = pool.submit(produce)
        try:
            yield consume()
        finally:
            stopping.set()
            room.release()
