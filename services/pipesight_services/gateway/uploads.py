"""Taking in a video, chunk by chunk."""

import hashlib
import logging

from pipesight_services.errors import HashError, RequestError, StateError
from pipesight_services.gateway.messages import stated
from pipesight_services.gateway.store.records import Record, State
from pipesight_services.gateway.store.store import Store

_log = logging.getLogger(__name__)


def append_chunk(store: Store, record: Record, offset: int, data: bytes, sha256: str = "") -> None:
    """With the last byte, the analysis is queued. After a crash just then, an empty chunk does it."""
    if record.state != State.UPLOADING:
        raise StateError(f"{record.name} is {record.state}, and takes no more video")
    upload = stated(record).upload
    if offset + len(data) > upload.size_bytes:
        raise RequestError(f"the chunk ends after the {upload.size_bytes} bytes that were announced")
    if data and not (sha256 or upload.sha256):
        raise RequestError("each chunk needs its sha256, because the whole file's was not given")
    if sha256 and (actual := hashlib.sha256(data).hexdigest()) != sha256.lower():
        raise HashError(f"the chunk's SHA-256 is {actual}, not {sha256[:64]}: send it again")
    try:
        whole = store.files.uploads.append(record.id, offset, data, upload.size_bytes, upload.sha256)
        if whole and store.transitions.accept_video(record):
            _log.info("%s is queued", record.name)
    finally:
        store.remove_orphaned_files(record.id)
