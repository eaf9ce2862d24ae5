"""One try at one video, by the worker that holds its latest attempt."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from pipesight_services.errors import HashError, InputError, UnavailableError
from pipesight_services.gateway.messages import stated
from pipesight_services.gateway.store.files import Files
from pipesight_services.gateway.store.records import Record
from pipesight_services.gateway.store.transitions import Transitions
from pipesight_services.runtime.stages import timed

_T = TypeVar("_T")
_PROGRESS_SECONDS = 0.5
_RETRY_SECONDS = 1.0


class StoppedError(Exception):
    """The inspection was cancelled, deleted or given to another worker, or this one has run out of time."""


class Attempt:
    def __init__(self, record: Record, transitions: Transitions, interrupting: threading.Event) -> None:
        self.record = record
        self.seconds_read = 0.0
        self._transitions = transitions
        self._interrupting = interrupting
        self._due = time.monotonic() + _PROGRESS_SECONDS

    def note_progress(self, done: float, total: float) -> None:
        self.seconds_read = done
        if self._interrupting.is_set():
            raise StoppedError
        if time.monotonic() >= self._due:
            with suppress(UnavailableError):  # The analysis needs no database until its end.
                fraction = round(min(done / total, 1), 3) if total else 0
                if not self._transitions.note_progress(self.record, fraction):
                    raise StoppedError
            self._due = time.monotonic() + _PROGRESS_SECONDS

    def outlasting(self, write: Callable[[], _T]) -> _T:
        """Repeats a write through an outage, which would otherwise cost the try and all its work."""
        while True:
            try:
                return write()
            except UnavailableError:
                if self._interrupting.wait(_RETRY_SECONDS):
                    raise


@contextmanager
def local_video(files: Files, record: Record) -> Iterator[Path]:
    upload, video = stated(record).upload, files.video(record)
    if upload.uri and (size := video.size()) != upload.size_bytes:
        change = "has been removed from the bucket" if size is None else "has changed in size"
        raise InputError(f"the video {change} since the inspection was created")
    with ExitStack() as stack:
        with timed("fetch"):
            path = stack.enter_context(video.local())
        if upload.uri and upload.sha256:
            with path.open("rb") as file:
                if (actual := hashlib.file_digest(file, "sha256").hexdigest()) != upload.sha256:
                    raise HashError(
                        f"the SHA-256 of the video in the bucket is {actual}, not {upload.sha256}"
                    )
        yield path
