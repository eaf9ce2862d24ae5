"""The end of uploads that their callers have abandoned."""

import time
from contextlib import suppress

from pipesight_services.errors import HashError, OffsetError
from pipesight_services.gateway.messages import stated
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.uploads import append_chunk


def expire_uploads(store: Store, idle_hours: float) -> None:
    for record in store.inspections.uploading():
        last_heard = max(record.create_time / 1e6, store.files.last_upload_time(record.id))
        size = stated(record).upload.size_bytes
        if store.files.received_bytes(record.id) == size:  # A crash came between its last byte and the queue.
            with suppress(HashError, OffsetError):
                append_chunk(store, record, size, b"")
        elif time.time() - last_heard > idle_hours * 3600:
            cause = f"the upload was abandoned: nothing arrived for {idle_hours:g} hours"
            store.transitions.fail(record, "UPLOAD_EXPIRED", cause)
