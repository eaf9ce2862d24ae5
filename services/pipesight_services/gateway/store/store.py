"""All that a server keeps, opened."""

from contextlib import suppress
from pathlib import Path

from pipesight_services.errors import UnavailableError
from pipesight_services.gateway.limits import Limits
from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.files import Files
from pipesight_services.gateway.store.in_folder import Folder
from pipesight_services.gateway.store.inspections import Inspections
from pipesight_services.gateway.store.leases import Leases
from pipesight_services.gateway.store.records import FINISHED
from pipesight_services.gateway.store.tokens import Tokens
from pipesight_services.gateway.store.transitions import Transitions

DATABASE_NAME = "pipesight.sqlite"


def open_database(folder: Path, url: str | None) -> Database:
    if url:
        return Database(url)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Database(folder / DATABASE_NAME)


class Store:
    """Processes on one machine may share the folder. With both URLs, any number of machines may share it."""

    def __init__(
        self,
        folder: Path,
        reserve_bytes: int = Limits.reserve_bytes,
        database_url: str | None = None,
        storage_url: str | None = None,
    ) -> None:
        self.folder = folder
        self.database = open_database(folder, database_url)
        self.tokens = Tokens(self.database)
        self.inspections = Inspections(self.database)
        self.transitions = Transitions(self.database)
        self.leases = Leases(self.database)
        if storage_url:
            from pipesight_services.gateway.store.bucket_uploads import BucketUploads
            from pipesight_services.gateway.store.in_bucket import Bucket

            bucket = Bucket(storage_url)
            self.files = Files(
                self.database, bucket, BucketUploads(bucket, self.database, self.leases), bucket
            )
        else:
            disk = Folder(folder / "inspections", reserve_bytes)
            self.files = Files(self.database, disk, disk, None)

    def remove_orphaned_files(self, inspection_id: str) -> None:
        """Of an inspection that was deleted, whose upload ended unfinished, or whose video has had its time.

        It follows each such change and each write, so that whichever comes last cleans up.
        """
        record = self.inspections.find(inspection_id)
        if record is None or (record.state in FINISHED and not record.has_video):
            self.files.remove(inspection_id)
        elif record.video_remove_time:
            self.files.remove_video(inspection_id)
        elif record.has_video:
            with suppress(UnavailableError):  # The end of the analysis tries again.
                self.files.uploads.tidy(inspection_id)

    def close(self) -> None:
        self.database.close()
