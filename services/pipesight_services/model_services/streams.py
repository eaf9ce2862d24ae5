"""Runs a stage behind a stream, with one response to each request and one more after the last.

A caller thus always knows whether to send or to wait. It needs no thread of its own to read its video, and
what is under way is bounded by its own count and not by the network's buffers.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from queue import SimpleQueue
from typing import TypeVar

import grpc

from pipesight_services.model_services.admission import check_wanted

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def answer_each(
    batches: Iterable[list[_In]],
    stage: Callable[[Iterable[_In]], Iterable[_Out]],
    context: grpc.ServicerContext,
) -> Iterator[list[_Out]]:
    """What the stage completed with each batch, and then the rest. On any exit, the stage has stopped."""
    inbox: SimpleQueue[list[_In] | None] = SimpleQueue()
    outbox: SimpleQueue[list[_Out] | None] = SimpleQueue()
    completed: list[_Out] = []
    abandoned = threading.Event()

    def items() -> Iterator[_In]:
        while (batch := inbox.get()) is not None:
            for item in batch:
                check_wanted(context)
                yield item
            outbox.put(completed.copy())
            completed.clear()
        if abandoned.is_set():
            raise CancelledError
        check_wanted(context)

    def work() -> None:
        try:
            for result in stage(items()):
                completed.append(result)
        finally:
            outbox.put(None)

    # A stage pulls its input, so only on a thread of its own can it wait there while a response goes out.
    with ThreadPoolExecutor(1, thread_name_prefix="stage") as pool:
        worker = pool.submit(work)
        try:
            for batch in batches:
                inbox.put(batch)
                if (results := outbox.get()) is None:
                    break
                yield results
            inbox.put(None)
            worker.result()
            yield completed
        finally:
            abandoned.set()
            inbox.put(None)
