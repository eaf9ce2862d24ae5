"""People's decisions, and the trail of the edits that made them."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import sqlalchemy as sa

from pipesight.v1.review_edit_pb2 import Decisions, TrailEntry
from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.records import Listing, Record, State
from pipesight_services.gateway.store.tables import decisions, inspections, trail

_ENTRIES_AT_ONCE = 50


class Reviews:
    def __init__(self, database: Database) -> None:
        self._database = database

    def decisions(self, record: Record) -> Decisions:
        if not record.edits:
            return Decisions()
        query = sa.select(decisions.c.decisions).where(decisions.c.inspection_id == record.id)
        with self._database.reading() as connection:
            return Decisions.FromString(connection.execute(query).scalar() or b"")

    def append(
        self, record: Record, entry: TrailEntry, request_id: str, decided: Decisions, columns: dict[str, Any]
    ) -> bool:
        """False, with nothing stored, if it has been edited or analysed since `record` was read."""
        owner = {"inspection_id": record.id}
        with self._database.writing() as connection:
            if not connection.execute(_if_unchanged(record).values(edits=entry.number, **columns)).rowcount:
                return False
            write = (
                decisions.update().filter_by(**owner) if record.edits else decisions.insert().values(owner)
            )
            connection.execute(write.values(decisions=decided.SerializeToString()))
            connection.execute(
                trail.insert().values(
                    **owner,
                    number=entry.number,
                    request_id=request_id or None,
                    entry=entry.SerializeToString(),
                )
            )
        return True

    def relist(self, record: Record, listing: Listing) -> None:
        with self._database.writing() as connection:
            connection.execute(_if_unchanged(record).values(vars(listing)))

    def entries(self, record: Record, after: int, most: int) -> list[TrailEntry]:
        return self._entries(record, trail.c.number.between(after + 1, after + most))

    def latest_first(self, record: Record) -> Iterator[TrailEntry]:
        for last in count(record.edits, -_ENTRIES_AT_ONCE):
            if last <= 0:
                return
            yield from reversed(self.entries(record, last - _ENTRIES_AT_ONCE, _ENTRIES_AT_ONCE))

    def requested_as(self, record: Record, request_id: str) -> TrailEntry | None:
        return next(iter(self._entries(record, trail.c.request_id == request_id)), None)

    def _entries(self, record: Record, condition: sa.ColumnElement[bool]) -> list[TrailEntry]:
        query = sa.select(trail.c.entry).where(trail.c.inspection_id == record.id, condition)
        with self._database.reading() as connection:
            return [TrailEntry.FromString(one) for one in connection.scalars(query.order_by(trail.c.number))]


def _if_unchanged(record: Record) -> sa.Update:
    return inspections.update().filter_by(
        id=record.id, run=record.run, state=State.SUCCEEDED, edits=record.edits
    )
