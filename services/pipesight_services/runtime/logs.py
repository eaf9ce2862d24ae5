"""A server's log, as text or as JSON. Each line names the request and the inspection that it is about."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime, timezone
from enum import Enum


class LogFormat(str, Enum):
    TEXT = "text"
    JSON = "json"


@dataclass
class Subject:
    """What the work in hand is for. It is mutable, so that a handler's thread can add what it learns."""

    request_id: str = ""
    inspection_id: str = ""

    def fields(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value}


_subject: ContextVar[Subject | None] = ContextVar("subject", default=None)


def subject() -> Subject:
    return _subject.get() or Subject()


@contextmanager
def concerning(request_id: str = "", inspection_id: str = "") -> Iterator[None]:
    outer = _subject.get()
    _subject.set(Subject(request_id, inspection_id))
    try:
        yield
    finally:
        _subject.set(outer)  # Not `reset`: an abandoned stream is closed from another thread.


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        ids = (f"{name}={value}" for name, value in subject().fields().items())
        return " ".join((self.formatTime(record), record.levelname, record.message, *ids))


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, timezone.utc).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **subject().fields(),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def start_logging(log_format: LogFormat = LogFormat.TEXT) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if log_format is LogFormat.JSON else _Text())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("pipesight_services").setLevel(logging.INFO)
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # Or it would add one with its own format.
