"""A stored result with its review: the survey as it stands."""

import threading
from dataclasses import replace

from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.review_edit_pb2 import Decisions
from pipesight_services.errors import PipesightError, StateError
from pipesight_services.gateway.messages import record_message
from pipesight_services.gateway.store.records import Listing, Record, Result, State
from pipesight_services.gateway.store.reviews import Reviews
from pipesight_services.gateway.store.store import Store
from pipesight_services.review.overlay import DECISIONS_FORMAT_VERSION, lay_over
from pipesight_services.survey.condition import complete, worst_first_score
from pipesight_services.survey.tables import CodeTables

_RELISTED_AT_ONCE = 200


def require_result(record: Record) -> None:
    if record.state != State.SUCCEEDED:
        raise StateError(f"{record.name} is {record.state}: only a succeeded inspection has a result")


def read_survey(
    store: Store, record: Record, tables: CodeTables, result: Result | None = None
) -> tuple[Inspection, Decisions]:
    require_result(record)
    decisions = Reviews(store.database).decisions(record)
    if decisions.format_version > DECISIONS_FORMAT_VERSION:
        raise PipesightError(f"the review of {record.name} was written by a newer Pipesight")
    survey = record_message(record, result or store.inspections.result(record.id, record.run, findings=True))
    lay_over(survey, decisions, record.edits)
    complete(survey, tables)
    return survey, decisions


def listing_of(survey: Inspection, tables: CodeTables) -> Listing:
    pipe = survey.pipe if survey.HasField("pipe") else None
    summary = Inspection(review=survey.review, condition=survey.condition, pipe=pipe)
    return Listing(worst_first_score(survey), survey.review.state, summary.SerializeToString(), tables.id)


def listing_after(store: Store, record: Record, result: Result, tables: CodeTables) -> Listing:
    """For an analysis that is about to succeed. Until it has, no edit is taken, so this stays true."""
    return listing_of(read_survey(store, replace(record, state=State.SUCCEEDED), tables, result)[0], tables)


def relist_all(store: Store, tables: CodeTables, stopping: threading.Event) -> None:
    """Gives lists the ratings of these code tables, wherever they still have those of others."""
    after = ""
    while records := store.inspections.listed_with_other_tables(tables.id, after, _RELISTED_AT_ONCE):
        for record in records:
            if stopping.is_set():
                return
            Reviews(store.database).relist(record, listing_of(read_survey(store, record, tables)[0], tables))
        after = records[-1].id
