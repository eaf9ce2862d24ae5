"""Every change of an inspection's state.

Each is one conditional statement, which also promises the work that follows from it in the same transaction.
So of two racing changes one wins, a repeated one does nothing, and no crash can lose a job. A method
returns the new record, or None if the inspection had moved on. A worker's changes also need the latest
attempt, which fences off one that was given up for dead.
"""

import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.news import News
from pipesight_services.gateway.store.records import (
    ANALYSING,
    FINISHED,
    UNFINISHED,
    Job,
    JobKind,
    Listing,
    Record,
    Result,
    State,
)
from pipesight_services.gateway.store.tables import inspections, now, outbox, results
from pipesight_services.runtime.logs import subject

_column = inspections.c


class Transitions:
    def __init__(self, database: Database) -> None:
        self.news = News()
        self._database = database

    def create(self, record: Record) -> Record | None:
        """None if its request id has been used. One that has its video already is queued."""
        if record.has_video:
            record = replace(record, state=State.QUEUED, **_queueing())
        try:
            with self._changing(record, promises=record.has_video) as connection:
                connection.execute(inspections.insert().values(vars(record)))
                if record.has_video:
                    _promise(connection, JobKind.ANALYZE, record)
        except sa.exc.IntegrityError:
            return None
        return record

    def accept_video(self, record: Record) -> Record | None:
        return self._move(
            record, [State.UPLOADING], State.QUEUED, JobKind.ANALYZE, has_video=True, **_queueing()
        )

    def begin_try(self, record: Record) -> Record | None:
        counts = {"tries": _column.tries + 1, "attempt": record.attempt + 1}
        return self._move(record, ANALYSING, State.RUNNING, None, None, None, waiting_for="", **counts)

    def note_wait(self, record: Record, cause: str) -> Record | None:
        """Before a try could begin."""
        return self._move(record, ANALYSING, State.QUEUED, waiting_for=cause)

    def note_progress(self, record: Record, fraction: float) -> Record | None:
        with self._changing(record, promises=False) as connection:
            return _update(connection, record, [State.RUNNING], None, progress=fraction)

    def put_off(self, record: Record, cause: str) -> Record | None:
        """Ends a try that the video is not to blame for."""
        return self._move(record, [State.RUNNING], State.QUEUED, tries=_column.tries - 1, waiting_for=cause)

    def hand_back(self, record: Record) -> Record | None:
        return self._move(record, ANALYSING, State.QUEUED, JobKind.RESUME)

    def succeed(self, record: Record, result: Result, listing: Listing | None = None) -> Record | None:
        columns = vars(listing or Listing())
        return self._move(record, [State.RUNNING], State.SUCCEEDED, JobKind.NOTIFY, result, **columns)

    def fail(self, record: Record, reason: str, cause: str) -> Record | None:
        sources = ANALYSING if record.has_video else [State.UPLOADING]
        return self._move(record, sources, State.FAILED, JobKind.NOTIFY, error=cause, error_reason=reason)

    def cancel(self, record: Record) -> Record | None:
        cause = {"error": "the inspection was cancelled", "error_reason": "CANCELLED"}
        return self._move(record, UNFINISHED, State.CANCELLED, JobKind.NOTIFY, None, sa.true(), **cause)

    def start_next_run(self, record: Record, request_id: str | None) -> Record | None:
        run = {"run": record.run + 1, "run_request_id": request_id, "tries": 0, "attempt": 0, **_queueing()}
        run |= {"waiting_for": "", "error": None, "error_reason": None, **vars(Listing())}
        video_is_kept = _column.video_remove_time.is_(None)
        return self._move(record, FINISHED, State.QUEUED, JobKind.ANALYZE, None, video_is_kept, **run)

    def give_up_videos(self, finished_before: int, most: int) -> list[Record]:
        kept = _column.has_video & _column.video_remove_time.is_(None)
        # After a run that failed or was cancelled, a review comes back only with another run.
        done = (_column.state == State.SUCCEEDED) | (_column.state.in_(FINISHED) & (_column.edits == 0))
        due = kept & done & (_column.update_time < finished_before)
        some = _column.id.in_(sa.select(_column.id).where(due).limit(most))
        change = inspections.update().where(some, due).values(video_remove_time=now()).returning(inspections)
        with self._database.writing() as connection:
            records = [Record(**row) for row in connection.execute(change).mappings().all()]
            for record in records:
                _promise(connection, JobKind.REMOVE_FILES, record)
            return records

    def delete(self, record: Record) -> None:
        with self._changing(record, promises=True) as connection:
            connection.execute(inspections.delete().where(_column.id == record.id))
            _promise(connection, JobKind.REMOVE_FILES, record)

    def promised_jobs(self, most: int) -> list[Job]:
        with self._database.reading() as connection:
            rows = connection.execute(outbox.select().order_by(outbox.c.create_time).limit(most))
            return [Job(**row) for row in rows.mappings()]

    def forget_jobs(self, jobs: Collection[Job]) -> None:
        with self._database.writing() as connection:
            connection.execute(outbox.delete().where(outbox.c.id.in_([job.id for job in jobs])))

    @contextmanager
    def _changing(self, record: Record, *, promises: bool) -> Iterator[sa.Connection]:
        with self._database.writing() as connection:
            yield connection
        self.news.tell(record.id)
        if promises:
            self.news.job_promised.set()

    def _move(
        self,
        record: Record,
        sources: Collection[State],
        target: State,
        job: JobKind | None = None,
        result: Result | None = None,
        condition: sa.ColumnElement[bool] | None = None,
        **values: Any,
    ) -> Record | None:
        with self._changing(record, promises=bool(job)) as connection:
            moved = _update(
                connection, record, sources, condition, state=target, progress=0, update_time=now(), **values
            )
            if moved and result:
                connection.execute(
                    results.insert().values(
                        inspection_id=moved.id, run=moved.run, attempt=moved.attempt, **vars(result)
                    )
                )
            if moved and job:
                _promise(connection, job, moved)
            if moved and not moved.has_video:  # The upload has ended unfinished.
                _promise(connection, JobKind.REMOVE_FILES, moved)
            return moved


def _update(
    connection: sa.Connection,
    record: Record,
    sources: Collection[State],
    condition: sa.ColumnElement[bool] | None,
    **values: Any,
) -> Record | None:
    """The condition takes the place of the usual one, that no other attempt has begun."""
    unchanged = (_column.id == record.id, _column.run == record.run, _column.state.in_(sources))
    fence = _column.attempt == record.attempt if condition is None else condition
    change = inspections.update().where(*unchanged, fence).values(values).returning(inspections)
    row = connection.execute(change).mappings().first()
    return Record(**row) if row else None


def _queueing() -> dict[str, Any]:
    return {"queue_time": now(), "queued_by": subject().request_id or uuid.uuid4().hex}


def _promise(connection: sa.Connection, kind: JobKind, record: Record) -> None:
    job = Job(uuid.uuid4().hex, kind, record.project, record.id, record.run, record.state, now())
    connection.execute(outbox.insert().values(vars(job)))
