"""A data folder, opened."""

from pathlib import Path

from pipesight_services.gateway.limits import Limits
from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.files import Files
from pipesight_services.gateway.store.inspections import Inspections
from pipesight_services.gateway.store.records import FINISHED
from pipesight_services.gateway.store.tokens import Tokens
from pipesight_services.gateway.store.transitions import Transitions

DATABASE_NAME = "pipesight.sqlite"


class Store:
    """Any number of threads and processes on one machine may share the folder."""

    def __init__(self, folder: Path, reserve_bytes: int = Limits.reserve_bytes) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self._database = Database(folder / DATABASE_NAME)
        self.tokens = Tokens(self._database)
        self.inspections = Inspections(self._database)
        self.transitions = Transitions(self._database)
        self.files = Files(folder / "inspections", reserve_bytes)

    def remove_orphaned_files(self, inspection_id: str) -> None:
        """Of an inspection that was deleted, or whose upload ended unfinished.

        It follows each such change and each write, so that whichever comes last cleans up.
        """
        record = self.inspections.find(inspection_id)
        if record is None or (record.state in FINISHED and not record.has_video):
            self.files.remove(inspection_id)

    def close(self) -> None:
        self._database.close()
