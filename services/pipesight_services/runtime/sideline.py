"""Work that goes on beside its caller, on one thread and in order."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context

from pipesight_services.runtime.stages import timed


class Sideline:
    """A task's error is raised by a later `add` or `wait`. What tasks change may be read after `wait`."""

    def __init__(self, stage: str, backlog: int) -> None:
        self._stage, self._backlog = stage, backlog
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=stage)
        self._under_way: deque[Future[None]] = deque()

    def add(self, task: Callable[[], None]) -> None:
        # The context holds the job's name, for logs and for calls to a model service.
        self._under_way.append(self._thread.submit(copy_context().run, self._run, task))
        self._wait(leaving=self._backlog)

    def wait(self) -> None:
        self._wait(leaving=0)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _run(self, task: Callable[[], None]) -> None:
        with timed(self._stage):
            task()

    def _wait(self, leaving: int) -> None:
        while len(self._under_way) > leaving:
            with timed(f"{self._stage}_wait"):
                self._under_way.popleft().result()
