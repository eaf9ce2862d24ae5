"""Lists of inspections. Each order has an index that also holds what it is sifted by."""

import unicodedata
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

import sqlalchemy as sa

from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.gateway.store.records import Record
from pipesight_services.gateway.store.tables import inspections

_MOST_SEARCH_BYTES = 2000  # PostgreSQL's index entries end at 2,704.
_column = inspections.c

Position = tuple[float, int, str]
"""A record's place in either order."""


@dataclass(frozen=True)
class Search:
    """What is empty does not filter."""

    state: str = ""
    pipe_id: str = ""
    manhole: str = ""
    reference: str = ""
    words: str = ""
    review_states: tuple[int, ...] = ()
    worst_first: bool = False


def search_text(stated: Inspection) -> str:
    pipe = stated.pipe
    names = (pipe.id, pipe.upstream_manhole, pipe.downstream_manhole, stated.reference)
    text = _folded(" ".join((*names, *PureWindowsPath(stated.source).parts[-2:])))
    return text.encode()[:_MOST_SEARCH_BYTES].decode(errors="ignore")


def filter_columns(stated: Inspection) -> dict[str, Any]:
    names = {name: getattr(stated.pipe, name) for name in ("upstream_manhole", "downstream_manhole")}
    return names | {
        "pipe_id": stated.pipe.id,
        "reference": stated.reference,
        "search_text": search_text(stated),
    }


def position(record: Record) -> Position:
    return record.worst, record.create_time, record.id


def page_query(project: str, search: Search, after: Position | None, size: int) -> sa.Select[Any]:
    skipped = 0 if search.worst_first else 1
    keys = [_column.worst, _column.create_time, _column.id][skipped:]
    order = [key.desc() for key in keys]
    ids = sa.select(_column.id)
    if exact := _exact_matches(project, search):
        # They are few. Without the project beside them, no planner walks an order's whole index instead.
        ids = ids.where(*(_column.id.in_(matches) for matches in exact))
    else:
        ids = ids.where(_column.project == project)
    if search.state:
        ids = ids.where(_column.state == search.state)
    if search.review_states:
        ids = ids.where(_column.review_state.in_(search.review_states))
    for word in _folded(search.words).split():
        ids = ids.where(_column.search_text.contains(word, autoescape=True))
    if after:
        ids = ids.where(sa.tuple_(*keys) < after[skipped:])
    page = ids.order_by(*order).limit(size).correlate(None)
    return inspections.select().where(_column.id.in_(page)).order_by(*order)


def _exact_matches(project: str, search: Search) -> list[sa.CompoundSelect[Any]]:
    wanted = {
        ("pipe_id",): search.pipe_id,
        ("upstream_manhole", "downstream_manhole"): search.manhole,
        ("reference",): search.reference,
    }
    of_project = sa.select(_column.id).where(_column.project == project).correlate(None)
    return [
        sa.union_all(*(of_project.where(_column[name] == value) for name in names))
        for names, value in wanted.items()
        if value
    ]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
