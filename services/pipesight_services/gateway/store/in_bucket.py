"""Files in an S3 bucket."""

import fcntl
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from obstore.store import S3Store

from pipesight_services.errors import NotFoundError
from pipesight_services.gateway.store.s3 import Location, explained, open_bucket
from pipesight_services.gateway.store.storage import PIECE_BYTES

REQUESTS_AT_ONCE = 4
_RANGE_BYTES = 4 << 20
_LEAST_PART_BYTES, _MOST_PARTS = 5 << 20, 9_999
_COPY_PREFIX = "pipesight-copy-"


@dataclass(frozen=True)
class Object:
    store: S3Store
    key: str

    def size(self) -> int | None:
        with suppress(NotFoundError), explained(self.key):
            return self.store.head(self.key)["size"]
        return None

    def read(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        with explained(self.key):
            found = self.store.head(self.key)
            end = found["size"] if end is None else min(end, found["size"])
            # By ranges, so that a slow reader holds no request open until it times out.
            for first in range(start, end, _RANGE_BYTES):
                span = (first, min(first + _RANGE_BYTES, end))
                got = self.store.get(self.key, options={"range": span, "if_match": found["e_tag"]})
                data = memoryview(got.bytes())
                yield from (bytes(data[at : at + PIECE_BYTES]) for at in range(0, len(data), PIECE_BYTES))

    def whole(self) -> bytes:
        with explained(self.key):
            return bytes(self.store.get(self.key).bytes())

    def write(self, content: bytes | Path) -> None:
        self.put(content, content.stat().st_size if isinstance(content, Path) else len(content))

    def put(self, content: bytes | Path | Iterator[bytes], size: int) -> None:
        part = max(_LEAST_PART_BYTES, size // _MOST_PARTS + 1)
        with explained(self.key):
            self.store.put(self.key, content, chunk_size=part, max_concurrency=2)

    @contextmanager
    def local(self) -> Iterator[Path]:
        _remove_abandoned_copies()
        with tempfile.NamedTemporaryFile(prefix=_COPY_PREFIX) as copy:
            fcntl.flock(copy, fcntl.LOCK_EX)
            copy.writelines(self.read())
            copy.flush()
            yield Path(copy.name)

    def remove(self) -> None:
        with suppress(NotFoundError), explained(self.key):
            self.store.delete(self.key)


class Bucket:
    def __init__(self, url: str) -> None:
        self._location = Location.parse(url)
        self._store = open_bucket(self._location)

    def blob(self, key: str) -> Object:
        return Object(self._store, self._location.own_key(key))

    def users_object(self, project: str, uri: str) -> Object:
        return Object(self._store, self._location.users_key(project, uri))

    @contextmanager
    def writing_folder(self, key: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="pipesight-") as staging:
            folder = Path(staging, "folder")
            yield folder
            files = (path for path in folder.rglob("*") if path.is_file())
            with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
                list(pool.map(lambda file: self.blob(f"{key}/{file.relative_to(folder)}").write(file), files))

    def remove_folder(self, key: str) -> None:
        with explained(key):
            for batch in self._store.list(self._location.own_key(key), chunk_size=1000):
                self._store.delete([found["path"] for found in batch])

    def require_room(self, size: int) -> None:
        """A bucket does not say how full it is."""


def _remove_abandoned_copies() -> None:
    """A killed process leaves its copy behind, and unlocked."""
    for path in Path(tempfile.gettempdir()).glob(f"{_COPY_PREFIX}*"):
        with suppress(OSError), path.open("rb") as copy:
            if path.stat().st_size or time.time() - path.stat().st_mtime > 60:  # Or its lock is yet to come.
                fcntl.flock(copy, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
