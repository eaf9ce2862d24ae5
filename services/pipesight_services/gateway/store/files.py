"""An inspection's stored files, in a folder or in a bucket."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from pipesight_services.errors import NotFoundError, RequestError, StateError
from pipesight_services.gateway.messages import stated
from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.records import Record
from pipesight_services.gateway.store.storage import Blob, Storage, Uploads, video_key
from pipesight_services.gateway.store.tables import results

if TYPE_CHECKING:
    from pipesight_services.gateway.store.in_bucket import Bucket


class Files:
    """It removes only what lies under an inspection's own key, and so never a video that a user named."""

    def __init__(self, database: Database, storage: Storage, uploads: Uploads, bucket: Bucket | None) -> None:
        self.uploads = uploads
        self.require_room = storage.require_room
        self._database = database
        self._storage = storage
        self._bucket = bucket

    def video(self, record: Record) -> Blob:
        if record.video_remove_time:
            raise StateError(f"{record.name} has no video: the server's retention setting removed it")
        if uri := stated(record).upload.uri:
            return self.users_video(record.project, uri)
        return self._storage.blob(video_key(record.id))

    def users_video(self, project: str, uri: str) -> Blob:
        if not self._bucket:
            raise RequestError("inspection.upload.uri needs a server with a bucket: upload the video instead")
        return self._bucket.users_object(project, uri)

    def video_copy(self, inspection_id: str, name: str) -> Blob:
        """Made from the video, and removed with it."""
        return self._storage.blob(f"{inspection_id}/copies/{name}")

    def kept(self, inspection_id: str, name: str) -> Blob:
        """Stays until the inspection is deleted."""
        return self._storage.blob(f"{inspection_id}/kept/{name}")

    def received_bytes(self, inspection_id: str) -> int:
        return self.uploads.received(inspection_id)[0]

    def writing_result(self, record: Record) -> AbstractContextManager[Path]:
        """Each attempt has its own folder, so a worker that was given up for dead overwrites nothing."""
        return self._storage.writing_folder(_result_key(record.id, record.run, record.attempt))

    def read_result(self, inspection_id: str, run: int, path: str) -> Iterator[bytes]:
        key = _result_key(inspection_id, run, self.winning_attempt(inspection_id, run) or 0)
        try:
            yield from self._storage.blob(f"{key}/{path}").read()
        except NotFoundError as error:
            raise NotFoundError(f"the result has no file {path}") from error

    def winning_attempt(self, inspection_id: str, run: int) -> int | None:
        named = (results.c.inspection_id == inspection_id, results.c.run == run)
        with self._database.reading() as connection:
            attempt: int | None = connection.scalar(sa.select(results.c.attempt).where(*named))
        return attempt

    def remove_result(self, record: Record) -> None:
        self._storage.remove_folder(_result_key(record.id, record.run, record.attempt))

    def remove_video(self, inspection_id: str) -> None:
        self._storage.blob(video_key(inspection_id)).remove()
        self._storage.remove_folder(f"{inspection_id}/copies")

    def remove(self, inspection_id: str) -> None:
        self._storage.remove_folder(inspection_id)


def _result_key(inspection_id: str, run: int, attempt: int) -> str:
    return f"{inspection_id}/run-{run}" + (f"-try-{attempt}" if attempt > 1 else "")
