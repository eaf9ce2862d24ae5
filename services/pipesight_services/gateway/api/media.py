"""What a gateway makes from a video for its reviewers: the playable copy, and key frames of their choice."""

import logging
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from pipesight.v1.inspection_service_pb2 import PlayableCopy, PreparePlayableCopyRequest
from pipesight.v1.survey_pb2 import Observation
from pipesight.wording import seconds
from pipesight_services.errors import OverloadedError, UnavailableError
from pipesight_services.gateway.api.requests import inspection_id
from pipesight_services.gateway.messages import record_message
from pipesight_services.gateway.store.records import Record
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tokens import Token
from pipesight_services.review.frame_paths import is_at_time
from pipesight_services.review.key_frames import from_original, from_playable_copy
from pipesight_services.review.playable import write_playable_copy
from pipesight_services.review.surveys import require_result
from pipesight_services.runtime.slots import Slots
from pipesight_services.runtime.statuses import api_error

PLAYABLE_NAME = "video.mp4"
_COPIES_AT_ONCE, _DECODED_AT_ONCE = 2, 2
_log = logging.getLogger(__name__)


class Media:
    """There is no queue to lose or to overflow: a copy begins when someone asks while there is room."""

    def __init__(self, store: Store, stopping: threading.Event) -> None:
        self._store = store
        self._stopping = stopping
        self._copying = Slots(_COPIES_AT_ONCE, "playable copies in the making")
        self._decoding = Slots(_DECODED_AT_ONCE, "videos being searched for a key frame")
        self._fractions: dict[str, float] = {}
        self._errors: dict[str, str] = {}

    def prepare(self, token: Token, request: PreparePlayableCopyRequest) -> PlayableCopy:
        record = self._store.inspections.get(token.project, inspection_id(request.name))
        require_result(record)  # So only a video that a worker has decoded is decoded here.
        if record.video_remove_time:
            return PlayableCopy(error="the server's retention setting has removed the video")
        if error := self._errors.pop(record.id, None):
            return PlayableCopy(error=error)
        if record.id not in self._fractions:
            with ExitStack() as held, suppress(OverloadedError, UnavailableError):
                if self._is_ready(record):
                    return PlayableCopy(ready=True, fraction=1)
                held.enter_context(self._copying.take())
                held.enter_context(self._store.leases.holding(f"playable/{record.id}"))
                self._fractions[record.id] = 0
                threading.Thread(target=self._copy, args=(record, held.pop_all()), name="playable").start()
        return PlayableCopy(fraction=self._fractions.get(record.id))

    def keep_key_frame(self, record: Record, observation: Observation) -> None:
        if not is_at_time(observation.key_frame):
            return
        files, time = self._store.files, seconds(observation.key_time)
        kept, copy = files.kept(record.id, observation.key_frame), files.video_copy(record.id, PLAYABLE_NAME)
        if kept.size():
            return
        if size := copy.size():
            kept.write(from_playable_copy(copy.read, size, time))
        else:
            with self._decoding.take(), files.video(record).local() as video:
                kept.write(from_original(video, time))
        self._store.remove_orphaned_files(record.id)

    def _is_ready(self, record: Record) -> bool:
        return bool(self._store.files.video_copy(record.id, PLAYABLE_NAME).size())

    def _copy(self, record: Record, held: ExitStack) -> None:
        with held:
            try:
                # Another gateway may have finished just before the lease was had.
                if not self._is_ready(record):
                    self._write_copy(record)
            except Exception as error:
                if self._store.inspections.find(record.id):
                    self._errors[record.id] = str(api_error(error))
                    _log.warning("%s has no playable copy: %s", record.name, self._errors[record.id])
            finally:
                del self._fractions[record.id]

    def _write_copy(self, record: Record) -> None:
        result = self._store.inspections.result(record.id, record.run, findings=False)
        summary = record_message(record, result)
        duration = max(seconds(summary.video.duration), 1e-3)

        def note(done: float) -> None:
            if self._stopping.is_set():
                raise UnavailableError("the server is stopping")
            self._fractions[record.id] = round(min(done / duration, 1), 3)

        with tempfile.TemporaryDirectory() as folder, self._store.files.video(record).local() as video:
            write_playable_copy(video, copy := Path(folder, PLAYABLE_NAME), note)
            self._store.files.video_copy(record.id, PLAYABLE_NAME).write(copy)
        self._store.remove_orphaned_files(record.id)
