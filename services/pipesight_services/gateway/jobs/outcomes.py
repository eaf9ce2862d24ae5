"""How a run ends. Only the change of state that wins is logged and counted, so each is once."""

import logging

from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.converters import bundle_message, inspection_message
from pipesight_services.gateway.jobs.attempt import Attempt
from pipesight_services.gateway.jobs.counts import count_failure, count_success, start_counts
from pipesight_services.gateway.messages import stated, stored_result
from pipesight_services.gateway.store.records import Record, Result
from pipesight_services.gateway.store.store import Store
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.result import Analysis
from pipesight_services.review.surveys import listing_after
from pipesight_services.runtime.stages import timed
from pipesight_services.survey.tables import CodeTables

_log = logging.getLogger(__name__)


class Outcomes:
    def __init__(self, store: Store, bundle: Bundle, tables: CodeTables) -> None:
        self._tables = tables
        self._store = store
        self._bundle = bundle_message(bundle)
        start_counts(bundle.detector.labels)

    def succeed(self, attempt: Attempt, analysis: Analysis) -> None:
        record = attempt.record
        message = inspection_message(stated(record).source or record.id, analysis, self._bundle)
        with timed("store"):
            attempt.outlasting(lambda: self._write_key_frames(record, message, analysis))
            won = attempt.outlasting(lambda: self._commit(record, stored_result(message)))
        if won:
            count_success(message)
            _log.info("%s succeeded", record.name)
        else:
            self._store.files.remove_result(record)
            _log.info("%s was cancelled or lost to another worker: this result is dropped", record.name)

    def fail(self, record: Record, reason: str, cause: str) -> None:
        if self._store.transitions.fail(record, reason, cause):
            count_failure(reason)
            _log.warning("%s failed: %s", record.name, cause)

    def _write_key_frames(self, record: Record, message: Inspection, analysis: Analysis) -> None:
        with self._store.files.writing_result(record) as folder:
            folder.mkdir(exist_ok=True)
            for named, finding in zip(message.findings, analysis.findings, strict=True):
                (folder / named.key_frame).parent.mkdir(exist_ok=True)
                (folder / named.key_frame).write_bytes(finding.best.key_frame)

    def _commit(self, record: Record, result: Result) -> bool:
        self._store.transitions.succeed(
            record, result, listing_after(self._store, record, result, self._tables)
        )
        # Asked, because an earlier call may have gone through although its answer was lost.
        return self._store.files.winning_attempt(record.id, record.run) == record.attempt
