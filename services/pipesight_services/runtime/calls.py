"""Counts and times each call, on any transport, and gives it the ids that the log carries."""

import re
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from prometheus_client import Counter, Histogram

from pipesight_services.runtime.logs import concerning, subject
from pipesight_services.runtime.stages import SECONDS_BUCKETS

REQUEST_HEADER, _INSPECTION_HEADER = "x-request-id", "x-inspection-id"

_CALLS = Counter("pipesight_calls", "Calls that have ended, by status.", ["method", "code"])
_SECONDS = Histogram("pipesight_call_seconds", "How long calls took.", ["method"], buckets=SECONDS_BUCKETS)


@dataclass
class Call:
    method: str
    """From a fixed set, never from the caller."""
    code: str = "OK"


_call: ContextVar[Call | None] = ContextVar("call", default=None)


@contextmanager
def observed(method: str, headers: Mapping[str, object]) -> Iterator[Call]:
    call, start = Call(method), time.perf_counter()
    _call.set(call)
    request_id = _id(headers, REQUEST_HEADER) or uuid.uuid4().hex
    try:
        with concerning(request_id, _id(headers, _INSPECTION_HEADER)):
            yield call
    finally:
        _call.set(None)
        _CALLS.labels(call.method, call.code).inc()
        _SECONDS.labels(call.method).observe(time.perf_counter() - start)


def note_failure(code: str) -> None:
    if call := _call.get():
        call.code = code


def onward_ids() -> tuple[tuple[str, str], ...]:
    """Metadata that lets the next service log the same ids."""
    ids = ((REQUEST_HEADER, subject().request_id), (_INSPECTION_HEADER, subject().inspection_id))
    return tuple(pair for pair in ids if pair[1])


def _id(headers: Mapping[str, object], name: str) -> str:
    text = str(headers.get(name, ""))
    return text if re.fullmatch(r"[A-Za-z0-9_.:-]{1,128}", text) else ""
