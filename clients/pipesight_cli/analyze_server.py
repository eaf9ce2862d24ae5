"""`pipesight analyze --server`: the server does the work, and the folders are the same."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from pipesight.client import Client
from pipesight.errors import ApiError, InspectionError
from pipesight.folder import folder_name
from pipesight.names import shown
from pipesight.v1.inspection_pb2 import Inspection, InspectionState
from pipesight_cli.terminal import say


class ServerAnalyzer:
    def __init__(self, client: Client) -> None:
        self._client = client

    @cached_property
    def _bundle_id(self) -> str:
        return self._client.bundle().id

    def settings(self, stated: Inspection) -> dict[str, str]:
        """A server keeps the details that a video came with, so others make it a new inspection."""
        pipe = hashlib.sha256(stated.pipe.SerializeToString(deterministic=True)).hexdigest()
        return {"server_bundle": self._bundle_id, "pipe_sha256": pipe}

    def analyze(
        self, video: Path, out: Path, progress: Callable[[float, float], None], stated: Inspection
    ) -> Inspection:
        waits: set[str] = {""}

        def show(inspection: Inspection) -> None:
            # The upload fills the first half of the bar, and the analysis the second.
            uploaded = inspection.upload.received_bytes / inspection.upload.size_bytes
            progress(uploaded + inspection.progress.fraction, 2)
            if (cause := inspection.progress.waiting_for) not in waits:
                waits.add(cause)
                say(f"{video}: the server is waiting: {cause}")

        out.mkdir(parents=True, exist_ok=True)
        folder = out / folder_name(video)
        try:
            inspection = self._client.analyze(
                video,
                pipe=stated.pipe if stated.HasField("pipe") else None,
                distance_unit=stated.distance_unit or None,
                distance_table=stated.distance_table,
                sensitivity=stated.sensitivity,
                on_change=show,
            )
        except InspectionError as error:
            return error.inspection
        self._client.download(inspection, folder)
        inspection.folder = shown(folder)
        return inspection

    def refresh(self, finished: Inspection, stated: Inspection, folder: Path) -> Inspection | None:
        """With the review as it is now. None if the server no longer has a result."""
        try:
            current = self._client.get(finished.name)
            if current.state in (
                InspectionState.INSPECTION_STATE_QUEUED,
                InspectionState.INSPECTION_STATE_RUNNING,
            ):
                current = self._client.wait(finished.name)
        except InspectionError:
            return None
        except ApiError as error:
            if error.reason == "NOT_FOUND":
                return None
            raise
        if current.state != InspectionState.INSPECTION_STATE_SUCCEEDED:
            return None
        if current != finished:
            self._client.download(current, folder)
        return current

    def export(self, inspection: Inspection, format: str, folder: Path) -> dict[str, bytes]:
        return self._client.export(inspection.name, format)
