"""Remembers the request ids of unfinished uploads, so that the next process resumes them."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock


@contextmanager
def upload_request_id(identity: bytes) -> Iterator[str]:
    """The id of an earlier, interrupted upload of the same thing, or else a new one.

    It is forgotten once the block ends without an error.
    """
    request_id, note = uuid.uuid4().hex, None
    with ExitStack() as held:
        # With no writable home, or while another process uploads the same thing, this upload goes unnoted.
        with suppress(OSError, RuntimeError):
            folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "pipesight")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = folder / hashlib.sha256(identity).hexdigest()
            lock = file.with_suffix(".lock")
            held.enter_context(FileLock(lock, blocking=False))
            request_id = (file.read_text(errors="replace") if file.exists() else "") or request_id
            file.write_text(request_id)
            note = file
        yield request_id
        if note:
            note.unlink(missing_ok=True)
    if note:
        with suppress(OSError):
            lock.unlink()
