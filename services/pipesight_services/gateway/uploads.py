"""Taking in a video, chunk by chunk."""

from pipesight_services.errors import RequestError, StateError
from pipesight_services.gateway.messages import stated
from pipesight_services.gateway.store.records import Record, State
from pipesight_services.gateway.store.store import Store


def append_chunk(store: Store, record: Record, offset: int, data: bytes) -> None:
    """With the last byte, the analysis is queued. After a crash just then, an empty chunk does it."""
    if record.state != State.UPLOADING:
        raise StateError(f"{record.name} is {record.state}, and takes no more video")
    upload = stated(record).upload
    if offset + len(data) > upload.size_bytes:
        raise RequestError(f"the chunk ends after the {upload.size_bytes} bytes that were announced")
    try:
        if store.files.append(record.id, offset, data, upload.size_bytes, upload.sha256):
            store.transitions.accept_video(record)
    finally:
        store.remove_orphaned_files(record.id)
