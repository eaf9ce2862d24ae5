"""The end of uploads that their callers have abandoned, and of videos that have had their time."""

import logging
import time
from contextlib import suppress

from pipesight_services.errors import HashError, OffsetError, UnavailableError
from pipesight_services.gateway.messages import stated
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tables import now
from pipesight_services.gateway.uploads import append_chunk

_BATCH = 1000
_log = logging.getLogger(__name__)


def expire_uploads(store: Store, idle_hours: float) -> None:
    for record in store.inspections.uploading():
        received, last_time = store.files.uploads.received(record.id)
        if received == stated(record).upload.size_bytes:  # A crash came between its last byte and the queue.
            with suppress(HashError, OffsetError, UnavailableError):
                append_chunk(store, record, received, b"")
        elif time.time() - max(record.create_time / 1e6, last_time) > idle_hours * 3600:
            cause = f"the upload was abandoned: nothing arrived for {idle_hours:g} hours"
            store.transitions.fail(record, "UPLOAD_EXPIRED", cause)


def expire_videos(store: Store, days: float) -> None:
    for record in store.transitions.give_up_videos(now() - int(days * 86_400e6), _BATCH):
        _log.info("the video of %s has been kept for %g days, and is removed", record.name, days)
