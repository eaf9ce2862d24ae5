"""Reading inspections and their results."""

from collections.abc import Collection

import sqlalchemy as sa

from pipesight_services.errors import NotFoundError
from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.records import UNFINISHED, Record, Result, State, name_of
from pipesight_services.gateway.store.search import Position, Search, page_query
from pipesight_services.gateway.store.tables import inspections, results
from pipesight_services.runtime.logs import subject

_column = inspections.c
_BY_ID = inspections.select().where(_column.id == sa.bindparam("id"))
_SUMMARY = sa.select(results.c.format_version, results.c.summary).where(
    results.c.inspection_id == sa.bindparam("id"), results.c.run == sa.bindparam("run")
)
_RESULT = _SUMMARY.add_columns(results.c.findings)


class Inspections:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, inspection_id: str) -> Record | None:
        """In any project: for workers, not for callers."""
        return next(iter(self._records(_BY_ID, id=inspection_id)), None)

    def get(self, project: str, inspection_id: str) -> Record:
        subject().inspection_id = inspection_id
        record = self.find(inspection_id)
        if record is None or record.project != project:  # Alike, so that not even existence is given away.
            raise NotFoundError(f"{name_of(inspection_id)} does not exist")
        return record

    def requested_as(self, project: str, request_id: str) -> Record | None:
        query = inspections.select().where(_column.project == project, _column.request_id == request_id)
        return next(iter(self._records(query)), None)

    def page(self, project: str, search: Search, after: Position | None, size: int) -> list[Record]:
        """`after` is where the page before ended."""
        return self._records(page_query(project, search, after, size))

    def summaries(self, records: Collection[Record]) -> dict[str, Result]:
        """By id, of those that have succeeded."""
        runs = {record.id: record.run for record in records if record.state == State.SUCCEEDED}
        query = sa.select(results.c.inspection_id, results.c.run, results.c.format_version, results.c.summary)
        with self._database.reading() as connection:
            rows = connection.execute(query.where(results.c.inspection_id.in_(runs)))
            return {name: Result(*result) for name, run, *result in rows if run == runs[name]}

    def uploading(self) -> list[Record]:
        return self._records(inspections.select().where(_column.state == State.UPLOADING))

    def listed_with_other_tables(self, tables_id: str, after_id: str, most: int) -> list[Record]:
        stale = (_column.tables_id != tables_id, _column.review_state > 0, _column.id > after_id)
        return self._records(inspections.select().where(*stale).order_by(_column.id).limit(most))

    def count_unfinished(self, project: str) -> int:
        query = sa.select(sa.func.count()).where(_column.project == project, _column.state.in_(UNFINISHED))
        with self._database.reading() as connection:
            return connection.execute(query).scalar_one()

    def result(self, inspection_id: str, run: int, *, findings: bool) -> Result | None:
        with self._database.reading() as connection:
            query = _RESULT if findings else _SUMMARY
            row = connection.execute(query, {"id": inspection_id, "run": run}).first()
        return Result(*row) if row else None

    def _records(self, query: sa.Executable, **values: str) -> list[Record]:
        with self._database.reading() as connection:
            return [Record(**row) for row in connection.execute(query, values).mappings()]
