"""The store's rows, as values."""

from dataclasses import dataclass
from enum import Enum


class State(str, Enum):
    UPLOADING = "UPLOADING"
    QUEUED = "QUEUED"
    RUNNING = "RUNNING"
    SUCCEEDED = "SUCCEEDED"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"


ANALYSING = (State.QUEUED, State.RUNNING)
UNFINISHED = (State.UPLOADING, *ANALYSING)
FINISHED = (State.SUCCEEDED, State.FAILED, State.CANCELLED)


@dataclass(frozen=True)
class Listing:
    """What lists need of the reviewed result. The defaults are for an inspection that has none."""

    worst: float = -1.0
    review_state: int = 0
    review_summary: bytes | None = None
    tables_id: str = ""


@dataclass(frozen=True)
class Record:
    """An inspection, without its results."""

    id: str
    project: str
    stated: bytes
    create_time: int
    update_time: int
    request_id: str | None = None
    pipe_id: str = ""
    upstream_manhole: str = ""
    downstream_manhole: str = ""
    reference: str = ""
    state: str = State.UPLOADING
    has_video: bool = False
    run: int = 1
    run_request_id: str | None = None
    tries: int = 0
    progress: float = 0.0
    waiting_for: str = ""
    error: str | None = None
    error_reason: str | None = None
    attempt: int = 0
    queue_time: int | None = None
    queued_by: str | None = None
    video_remove_time: int | None = None
    search_text: str = ""
    worst: float = Listing.worst
    review_state: int = Listing.review_state
    review_summary: bytes | None = None
    tables_id: str = Listing.tables_id
    edits: int = 0

    @property
    def name(self) -> str:
        return name_of(self.id)


def name_of(inspection_id: str) -> str:
    return f"inspections/{inspection_id}"


@dataclass(frozen=True)
class Result:
    """Two halves of an Inspection message, so that a list need not load the large one."""

    format_version: int
    summary: bytes
    findings: bytes = b""


class JobKind(str, Enum):
    ANALYZE = "analyze"
    RESUME = "resume"
    """An analysis that a stopping worker handed back. It goes to the front of the queue."""
    NOTIFY = "notify"
    REMOVE_FILES = "remove_files"


@dataclass(frozen=True)
class Job:
    """It holds ids only, and nothing that a caller wrote."""

    id: str
    kind: str
    project: str
    inspection_id: str
    run: int
    state: str
    create_time: int
