"""Outlasting a poor link, a restart or a full queue."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

import grpc
from grpc import StatusCode

from pipesight.errors import ApiError

_T = TypeVar("_T")
# A server that has never answered more likely has a wrong address than a bad minute.
_FIRST_CONTACT_SECONDS = 10.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0


class Retrier:
    """Repeats a call until `patience` seconds have passed without it getting anywhere."""

    def __init__(self, address: str, patience: float) -> None:
        self._address = address
        self._patience = patience
        self._answers = 0

    def note_answer(self) -> None:
        self._answers += 1

    def run(self, attempt: Callable[[], _T], progress: Callable[[], object] = lambda: None) -> _T:
        """The patience starts afresh whenever `progress` gives a new value."""
        reached, failing_since, pause = progress(), None, _FIRST_PAUSE
        while True:
            try:
                result = attempt()
            except grpc.RpcError as error:
                failure = ApiError.from_rpc(error)
            else:
                self.note_answer()
                return result
            if failure.reason:
                self.note_answer()
            if failing_since is None or progress() != reached:
                reached, failing_since, pause = progress(), time.monotonic(), _FIRST_PAUSE
            if not _may_pass(failure):
                raise failure
            patience = self._patience if self._answers else min(self._patience, _FIRST_CONTACT_SECONDS)
            if time.monotonic() - failing_since >= patience:
                if failure.reason:
                    raise failure
                raise ApiError(failure.code, "UNAVAILABLE", f"cannot reach {self._address}: {failure}")
            time.sleep(pause * random.uniform(0.5, 1.5))
            pause = min(2 * pause, _LONGEST_PAUSE)


def _may_pass(failure: ApiError) -> bool:
    if failure.reason:
        return failure.reason in ("UNAVAILABLE", "OVERLOADED")
    if failure.code == StatusCode.RESOURCE_EXHAUSTED:  # gRPC's own: too many calls, or too large a message.
        return "larger than max" not in str(failure)
    return failure.code in (StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED, StatusCode.CANCELLED)
