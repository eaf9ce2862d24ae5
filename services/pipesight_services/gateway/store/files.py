"""Videos and result folders on disk. No caller's text is ever part of a path."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipesight_services.errors import DiskFullError, HashError, NotFoundError, OffsetError

_PIECE_BYTES = 256 << 10


class Files:
    def __init__(self, root: Path, reserve_bytes: int) -> None:
        """Uploads leave `reserve_bytes` free, so that queued work can finish and deleting still works."""
        root.mkdir(mode=0o700, exist_ok=True)
        self._root = root
        self._reserve_bytes = reserve_bytes

    def video(self, inspection_id: str) -> Path:
        return self._root / inspection_id / "video"

    def received_bytes(self, inspection_id: str) -> int:
        try:
            return self.video(inspection_id).stat().st_size
        except FileNotFoundError:
            return 0

    def last_upload_time(self, inspection_id: str) -> float:
        try:
            return self.video(inspection_id).stat().st_mtime
        except FileNotFoundError:
            return 0.0

    def require_room(self, size: int) -> None:
        if shutil.disk_usage(self._root).free - size < self._reserve_bytes:
            raise DiskFullError(f"the server's disk is full: it has no room for {size:,} more bytes")

    def append(self, inspection_id: str, offset: int, data: bytes, size: int, sha256: str) -> bool:
        """Returns whether the video is now whole. The bytes are on disk by then."""
        video = self.video(inspection_id)
        video.parent.mkdir(exist_ok=True)
        with video.open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # A retried chunk may race the original.
            if offset != (received := file.seek(0, os.SEEK_END)):
                raise OffsetError(f"the upload continues at offset {received}, not {offset}")
            if data:
                self.require_room(len(data))
                file.write(data)
                file.flush()
            os.fsync(file.fileno())
            if offset == 0:
                _sync(video.parent, self._root)
            if offset + len(data) < size:
                return False
            file.seek(0)
            if (actual := hashlib.file_digest(file, "sha256").hexdigest()) != sha256:
                file.truncate(0)
                raise HashError(
                    f"the upload's SHA-256 is {actual}, not {sha256}: send it again from offset 0"
                )
            return True

    @contextmanager
    def writing_result(self, inspection_id: str, run: int) -> Iterator[Path]:
        """Gives the run's folder. What was written into it is on disk on exit."""
        folder = self._result(inspection_id, run)
        yield folder
        _sync(*folder.rglob("*"), folder, folder.parent)

    def read_result(self, inspection_id: str, run: int, path: str) -> Iterator[bytes]:
        try:
            with (self._result(inspection_id, run) / path).open("rb") as file:
                while piece := file.read(_PIECE_BYTES):
                    yield piece
        except FileNotFoundError as error:
            raise NotFoundError(f"the result has no file {path}") from error

    def remove(self, inspection_id: str) -> None:
        # Whoever is still writing there finds the inspection gone, and removes the rest.
        shutil.rmtree(self._root / inspection_id, ignore_errors=True)

    def _result(self, inspection_id: str, run: int) -> Path:
        return self._root / inspection_id / f"run-{run}"


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
