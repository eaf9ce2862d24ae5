"""The metrics of the queue, and of the work that has been done."""

from collections.abc import Iterable, Iterator

import sqlalchemy as sa
from prometheus_client import Counter
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.errors import UnavailableError
from pipesight_services.gateway.jobs.heartbeat import live_workers
from pipesight_services.gateway.store.records import UNFINISHED, State
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tables import inspections, now
from pipesight_services.inspection.result import UNCLASSIFIED

_ANALYSES = Counter("pipesight_analyses", "Runs that this worker ended.", ["outcome"])
_VIDEO = Counter("pipesight_video_seconds", "Video in the runs that succeeded.")
_UNSEEN = Counter("pipesight_unseen_seconds", "The part of that video that did not show the pipe.")
_FINDINGS = Counter("pipesight_findings", "Findings in the runs that succeeded.", ["label"])


def start_counts(labels: Iterable[str]) -> None:
    """Prometheus misses the first increase of a series that did not exist at 0."""
    for label in (*labels, UNCLASSIFIED):
        _FINDINGS.labels(label)
    for outcome in ("succeeded", "unusable", "failed"):
        _ANALYSES.labels(outcome)


def count_success(inspection: Inspection) -> None:
    seconds = inspection.video.duration.ToTimedelta().total_seconds()
    _VIDEO.inc(seconds)
    _UNSEEN.inc(seconds * max(1 - inspection.coverage.seen_fraction, 0))
    for finding in inspection.findings:
        _FINDINGS.labels(finding.label).inc()
    _ANALYSES.labels("succeeded").inc()


def count_failure(reason: str) -> None:
    _ANALYSES.labels("unusable" if reason in ("INPUT_UNUSABLE", "LIMIT_EXCEEDED") else "failed").inc()


class QueueGauges(Collector):
    """Read from the database at each scrape, so every gateway and worker gives the same."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def describe(self) -> list[GaugeMetricFamily]:
        return []  # Or registering would query the database.

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = list(self._queue())
        except UnavailableError:
            gauges = []
        yield from gauges
        yield GaugeMetricFamily("pipesight_database_up", "Whether the database answered.", bool(gauges))

    def _queue(self) -> Iterator[GaugeMetricFamily]:
        state = inspections.c.state
        query = sa.select(state, sa.func.count(), sa.func.min(inspections.c.queue_time))
        with self._store.database.reading() as connection:
            rows = connection.execute(query.where(state.in_(UNFINISHED)).group_by(state)).all()
        counts, earliest = {row[0]: row[1] for row in rows}, {row[0]: row[2] for row in rows}
        depth = GaugeMetricFamily("pipesight_queue_depth", "Unfinished inspections.", labels=["state"])
        for one in UNFINISHED:
            depth.add_metric([one.value.lower()], counts.get(one.value, 0))
        yield depth
        age = max(now() - (earliest.get(State.QUEUED.value) or now()), 0) / 1e6
        yield GaugeMetricFamily("pipesight_queue_oldest_age_seconds", "The longest wait in the queue.", age)
        yield GaugeMetricFamily(
            "pipesight_workers", "Workers with a heartbeat.", len(live_workers(self._store))
        )
