"""Uploads to a bucket, whose chunks may each reach a different gateway.

An object cannot be appended to, and S3's own parts are too large for a poor link. So each chunk is an object,
the database says which ones count, and the last chunk's gateway joins them.
"""

import hashlib
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from pipesight_services.errors import HashError, NotFoundError, OffsetError
from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.in_bucket import REQUESTS_AT_ONCE, Bucket, Object
from pipesight_services.gateway.store.leases import Leases
from pipesight_services.gateway.store.storage import video_key, wrong_hash
from pipesight_services.gateway.store.tables import chunks, now

_CHUNK_BYTES = 1 << 20
_PAGE = 32


class BucketUploads:
    def __init__(self, bucket: Bucket, database: Database, leases: Leases) -> None:
        self._bucket = bucket
        self._database = database
        self._leases = leases

    def received(self, inspection_id: str) -> tuple[int, float]:
        query = chunks.select().where(chunks.c.inspection_id == inspection_id)
        with self._database.reading() as connection:
            last = connection.execute(query.order_by(chunks.c.start.desc()).limit(1)).first()
        return (last.start + last.size, last.create_time / 1e6) if last else (0, 0.0)

    def append(self, inspection_id: str, offset: int, data: bytes, size: int, sha256: str) -> bool:
        if offset != (received := self.received(inspection_id)[0]):
            raise OffsetError(f"the upload continues at offset {received}, not {offset}")
        for at in range(0, len(data), _CHUNK_BYTES):  # Cut up, so that joining needs little memory.
            self._add(inspection_id, offset + at, data[at : at + _CHUNK_BYTES])
        if offset + len(data) < size:
            return False
        with self._leases.holding(f"upload/{inspection_id}", "the upload is whole, and is being checked"):
            self._join(inspection_id, size, sha256)
        return True

    def tidy(self, inspection_id: str) -> None:
        with self._database.writing() as connection:
            connection.execute(chunks.delete().where(chunks.c.inspection_id == inspection_id))
        self._bucket.remove_folder(f"{inspection_id}/chunks")

    def _add(self, inspection_id: str, start: int, data: bytes) -> None:
        name = f"{start}-{uuid.uuid4().hex}"  # A retried chunk may race the original.
        self._chunk(inspection_id, name).write(data)
        row = {"start": start, "size": len(data), "name": name, "create_time": now()}
        try:
            with self._database.writing() as connection:
                connection.execute(chunks.insert().values(inspection_id=inspection_id, **row))
        except sa.exc.IntegrityError as error:
            self._chunk(inspection_id, name).remove()
            raise OffsetError(f"the upload has moved on from offset {start}") from error

    def _join(self, inspection_id: str, size: int, sha256: str) -> None:
        video, digest = self._bucket.blob(video_key(inspection_id)), hashlib.sha256()
        if video.size() == size:  # Only a checked video is ever stored.
            return
        failure: list[Exception] = []

        def checked() -> Iterator[bytes]:
            try:
                joined = 0
                for piece in self._pieces(inspection_id):
                    digest.update(piece)
                    joined += len(piece)
                    yield piece
                if joined != size:
                    raise OffsetError("chunks of the upload have been lost: send it again from offset 0")
                if sha256 and digest.hexdigest() != sha256:
                    raise wrong_hash(digest.hexdigest(), sha256)
            except Exception as error:
                failure.append(error)
                raise

        try:
            video.put(checked(), size)
        except Exception:
            if not failure:
                raise
            if isinstance(failure[0], HashError | OffsetError):
                self.tidy(inspection_id)
            raise failure[0] from None  # obstore has aborted its upload, but would hide the cause.

    def _pieces(self, inspection_id: str) -> Iterator[bytes]:
        def fetch(name: str) -> bytes:
            try:
                return self._chunk(inspection_id, name).whole()
            except NotFoundError:  # As after a restore. The video then comes out short.
                return b""

        query = chunks.select().where(chunks.c.inspection_id == inspection_id).order_by(chunks.c.start)
        start = 0
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            while True:
                with self._database.reading() as connection:
                    page = connection.execute(query.where(chunks.c.start >= start).limit(_PAGE)).all()
                if not page:
                    return
                yield from pool.map(fetch, (row.name for row in page))
                start = page[-1].start + page[-1].size

    def _chunk(self, inspection_id: str, name: str) -> Object:
        return self._bucket.blob(f"{inspection_id}/chunks/{name}")
