"""A worker's name. It resumes whatever that name had in hand, so no two live workers may have one."""

import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from pipesight_services.errors import SettingsError
from pipesight_services.gateway.store.store import Store


@contextmanager
def worker_name(store: Store, worker_id: str | None) -> Iterator[str]:
    """Without an id, it takes the first that is free in the data folder: after a restart, its own."""
    if worker_id and not re.fullmatch(r"[\w.-]{1,100}", worker_id):
        raise SettingsError("--worker-id must be up to 100 letters, digits, '.', '-' and '_'")
    store.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in [worker_id] if worker_id else ("main" if n == 1 else f"main-{n}" for n in count(1)):
        try:
            held = FileLock(store.folder / f"worker-{name}.lock", thread_local=False).acquire(blocking=False)
        except Timeout:
            continue
        with held:
            on_one_machine = isinstance(store.database.location, Path)
            yield name if on_one_machine else f"{name}@{socket.gethostname()}-{_mark(store.folder, name)}"
        return
    raise SettingsError(
        f"worker {worker_id!r} already runs on {store.folder}: give this one another --worker-id"
    )


def _mark(folder: Path, name: str) -> str:
    """Tells this folder's worker from its namesakes, which the lock here cannot keep out."""
    file = folder / f"worker-{name}.id"
    if not (file.exists() and file.read_text()):
        file.write_text(secrets.token_hex(4))
    return file.read_text()
