"""What a folder and a bucket both offer. Keys are the server's own, and hold no caller's text."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from pipesight_services.errors import HashError

PIECE_BYTES = 256 << 10


class Blob(Protocol):
    """A stored file, which need not exist."""

    def size(self) -> int | None:
        """None if it does not exist."""

    def read(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """In pieces. The range is half-open, and stops at the end of the file."""

    def write(self, content: bytes | Path) -> None:
        """Readers see all of it or none, and it is durable on return."""

    def local(self) -> AbstractContextManager[Path]:
        """A file to read, for as long as the block lasts."""

    def remove(self) -> None: ...


class Storage(Protocol):
    def blob(self, key: str) -> Blob: ...

    def writing_folder(self, key: str) -> AbstractContextManager[Path]:
        """A folder to make and fill. Its files are stored under the key on exit."""

    def remove_folder(self, key: str) -> None: ...

    def require_room(self, size: int) -> None: ...


class Uploads(Protocol):
    def received(self, inspection_id: str) -> tuple[int, float]:
        """How many bytes, and the time of the last in seconds since 1970."""

    def append(self, inspection_id: str, offset: int, data: bytes, size: int, sha256: str) -> bool:
        """Returns whether the video is now whole and checked. The bytes are durable by then.

        `sha256` is the whole file's, or empty if each chunk has been checked.
        """

    def tidy(self, inspection_id: str) -> None:
        """Drops what is not needed once the upload has been accepted."""


def video_key(inspection_id: str) -> str:
    return f"{inspection_id}/video"


def wrong_hash(actual: str, announced: str) -> HashError:
    return HashError(f"the upload's SHA-256 is {actual}, not {announced}: send it again from offset 0")
