"""Files on a disk."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pipesight_services.durable import sync
from pipesight_services.errors import DiskFullError, NotFoundError, OffsetError
from pipesight_services.gateway.store.storage import PIECE_BYTES, video_key, wrong_hash


@dataclass(frozen=True)
class _File:
    root: Path
    path: Path

    def size(self) -> int | None:
        with suppress(FileNotFoundError):
            return self.path.stat().st_size
        return None

    def read(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file:
                left = (os.fstat(file.fileno()).st_size if end is None else end) - file.seek(start)
                while left > 0 and (piece := file.read(min(left, PIECE_BYTES))):
                    left -= len(piece)
                    yield piece
        except FileNotFoundError as error:
            raise NotFoundError(f"the server has no file {self.path.name}") from error

    def write(self, content: bytes | Path) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.path.parent) as staging:
            partial = Path(staging, self.path.name)
            if isinstance(content, Path):
                shutil.copyfile(content, partial)
            else:
                partial.write_bytes(content)
            sync(partial)
            partial.replace(self.path)
        sync(*(folder for folder in self.path.parents if folder.is_relative_to(self.root)))

    @contextmanager
    def local(self) -> Iterator[Path]:
        if not self.path.exists():
            raise NotFoundError(f"the server has no file {self.path.name}")
        yield self.path

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


class Folder:
    """Both the storage and its uploads: a file can simply be appended to."""

    def __init__(self, root: Path, reserve_bytes: int) -> None:
        """Uploads leave `reserve_bytes` free, so that queued work can finish and deleting still works."""
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._root = root
        self._reserve_bytes = reserve_bytes

    def blob(self, key: str) -> _File:
        return _File(self._root, self._root / key)

    @contextmanager
    def writing_folder(self, key: str) -> Iterator[Path]:
        folder = self._root / key
        yield folder
        sync(*folder.rglob("*"), folder, folder.parent)

    def remove_folder(self, key: str) -> None:
        # Whoever is still writing there finds the inspection gone, and removes the rest.
        shutil.rmtree(self._root / key, ignore_errors=True)

    def require_room(self, size: int) -> None:
        if shutil.disk_usage(self._root).free - size < self._reserve_bytes:
            raise DiskFullError(f"the server's disk is full: it has no room for {size:,} more bytes")

    def received(self, inspection_id: str) -> tuple[int, float]:
        try:
            status = (self._root / video_key(inspection_id)).stat()
        except FileNotFoundError:
            return 0, 0.0
        return status.st_size, status.st_mtime

    def append(self, inspection_id: str, offset: int, data: bytes, size: int, sha256: str) -> bool:
        video = self._root / video_key(inspection_id)
        video.parent.mkdir(exist_ok=True)
        with video.open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # A retried chunk may race the original.
            if offset != (received := file.seek(0, os.SEEK_END)):
                raise OffsetError(f"the upload continues at offset {received}, not {offset}")
            if data:
                self.require_room(len(data))
                file.write(data)
                file.flush()
            whole = offset + len(data) >= size
            if whole or not sha256:  # The whole file's hash would show what a power cut had spoilt.
                sync(video, video.parent, self._root)
            if not whole:
                return False
            file.seek(0)
            if sha256 and (actual := hashlib.file_digest(file, "sha256").hexdigest()) != sha256:
                file.truncate(0)
                raise wrong_hash(actual, sha256)
            return True

    def tidy(self, inspection_id: str) -> None:
        """The upload is the video."""
