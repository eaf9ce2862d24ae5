"""Between the store's rows and Inspection messages."""

import uuid

from google.protobuf.timestamp_pb2 import Timestamp

from pipesight.results import RESULT_FORMAT_VERSION
from pipesight.v1.error_reason_pb2 import ErrorReason
from pipesight.v1.inspection_pb2 import Coverage, Inspection, InspectionState, Progress
from pipesight_services.errors import PipesightError
from pipesight_services.gateway.store.records import ANALYSING, Record, Result, State
from pipesight_services.gateway.store.search import filter_columns
from pipesight_services.gateway.store.tables import now


def new_record(project: str, request_id: str, given: Inspection) -> Record:
    time = now()
    return Record(
        id=uuid.uuid4().hex,
        project=project,
        stated=given.SerializeToString(),
        create_time=time,
        update_time=time,
        request_id=request_id or None,
        **filter_columns(given),
    )


def stated(record: Record) -> Inspection:
    return Inspection.FromString(record.stated)


def stored_result(analysed: Inspection) -> Result:
    findings = Inspection(
        findings=analysed.findings, score_tracks=analysed.score_tracks, distance_track=analysed.distance_track
    )
    summary = Inspection(finding_count=len(analysed.findings))
    summary.MergeFrom(analysed)
    # The last three are worked out on reading, from the findings and the review.
    for field in ("findings", "score_tracks", "distance_track", "observations", "condition", "review"):
        summary.ClearField(field)
    return Result(analysed.format_version, summary.SerializeToString(), findings.SerializeToString())


def record_message(record: Record, result: Result | None = None, partial_bytes: int = 0) -> Inspection:
    """Without a result, it says that nothing has been seen."""
    message = Inspection(
        format_version=RESULT_FORMAT_VERSION,
        name=record.name,
        state=InspectionState.Value(f"INSPECTION_STATE_{State(record.state).value}"),
        run=record.run,
        coverage=Coverage(seen_fraction=0),
        error=record.error,
        create_time=timestamp(record.create_time),
        update_time=timestamp(record.update_time),
    )
    if record.error_reason:
        message.error_reason = ErrorReason.Value(f"ERROR_REASON_{record.error_reason}")
    if record.state in ANALYSING:
        message.progress.CopyFrom(Progress(fraction=record.progress, waiting_for=record.waiting_for))
    if result:
        if result.format_version > RESULT_FORMAT_VERSION:
            raise PipesightError(f"the result of {record.name} was written by a newer Pipesight")
        message.MergeFromString(result.summary + result.findings)
    message.MergeFromString(record.stated)
    message.upload.received_bytes = message.upload.size_bytes if record.has_video else partial_bytes
    if record.video_remove_time:
        message.upload.remove_time.FromMicroseconds(record.video_remove_time)
    return message


def timestamp(microseconds: int) -> Timestamp:
    time = Timestamp()
    time.FromMicroseconds(microseconds)
    return time
