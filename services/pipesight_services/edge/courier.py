"""Hands closed surveys to the gateway. Only its word that it has the whole video removes one."""

import logging
import threading
import time
from functools import partial

import av
import grpc
from google.protobuf.json_format import ParseDict

from pipesight.calls import CALL_SECONDS, LONG_CALL_SECONDS
from pipesight.errors import ApiError
from pipesight.hashing import describe_file
from pipesight.upload import Uploader
from pipesight.v1.error_reason_pb2 import ERROR_REASON_UPLOAD_EXPIRED
from pipesight.v1.inspection_pb2 import Inspection, Upload
from pipesight.v1.inspection_service_pb2 import CreateInspectionRequest
from pipesight.v1.inspection_service_pb2_grpc import InspectionServiceStub
from pipesight_services.edge.assembly import assemble, note_upload
from pipesight_services.edge.link import Link, cause_of
from pipesight_services.edge.notices import Notices
from pipesight_services.edge.spool import Spool, Survey

_log = logging.getLogger(__name__)
_ROUND_SECONDS = 1.0
_PAUSE_AFTER_REFUSAL = 60.0
_LAST_TRIES_SECONDS = 5.0
_PASSING_REASONS = ("", "UNAVAILABLE", "OVERLOADED")


class Courier:
    def __init__(self, spool: Spool, link: Link | None, notices: Notices) -> None:
        self._spool, self._link, self._notices = spool, link, notices
        self._refused_until: dict[str, float] = {}
        self._progress_at = 0.0
        self._uploader: dict[str, Uploader] = {}

    def run(self, last_call: threading.Event) -> None:
        """After `last_call`, it goes on for as long as it is getting somewhere."""
        while not last_call.is_set():
            self._round()
            last_call.wait(_ROUND_SECONDS)
        self._progress_at = time.monotonic()
        self._refused_until.clear()
        while self._round() and time.monotonic() - self._progress_at < _LAST_TRIES_SECONDS:
            time.sleep(_ROUND_SECONDS)

    def _round(self) -> bool:
        """Whether another might deliver more."""
        now = time.monotonic()
        due = [
            s for s in self._spool.surveys() if s.manifest.closed and self._refused_until.get(s.id, 0) < now
        ]
        ready = [survey for survey in due if self._prepare(survey)]
        if not (ready and self._link):
            return False
        return not (self._link.check_in() and all(self._deliver(survey, self._link) for survey in ready))

    def _prepare(self, survey: Survey) -> bool:
        manifest = survey.manifest
        try:
            if not (manifest.segments or manifest.by_operator or manifest.details.get("pipe")):
                survey.remove()
                _log.info(
                    "survey %s has no picture and names no pipe, so there is nothing to deliver", survey.id
                )
                return False
            if not manifest.sha256:
                assemble(survey)
                self._progress_at = time.monotonic()
        except (OSError, av.FFmpegError) as error:
            self._put_off(survey, f"its segments cannot be joined: {error.strerror}")
            return False
        return True

    def _deliver(self, survey: Survey, link: Link) -> bool:
        """False if it is worth trying again at once."""
        try:
            inspection = self._upload(survey, link)
        except grpc.RpcError as error:
            if (reason := ApiError.from_rpc(error).reason) in _PASSING_REASONS:
                self._notices.warn(survey.id, f"the upload of survey {survey.id} waits: {cause_of(error)}")
                return False
            if reason == "HASH_MISMATCH" and describe_file(survey.video).sha256 != survey.manifest.sha256:
                survey.manifest.attempt += 1  # The card has changed it. What is left is still worth having.
                note_upload(survey)
                return False
            self._put_off(survey, cause_of(error))
        except (OSError, ApiError) as error:
            self._put_off(survey, str(error))
        else:
            if inspection.upload.received_bytes == survey.manifest.size_bytes:
                survey.remove()
                self._notices.clear(survey.id)
                _log.info("survey %s is delivered, as %s", survey.id, inspection.name)
            elif inspection.error_reason == ERROR_REASON_UPLOAD_EXPIRED:
                survey.manifest.attempt += 1
                survey.save()
                return False
            else:
                self._put_off(survey, f"{inspection.name} ended before its upload did: {inspection.error}")
        return True

    def _upload(self, survey: Survey, link: Link) -> Inspection:
        manifest, stub = survey.manifest, InspectionServiceStub(link.channel)
        upload = Upload(size_bytes=manifest.size_bytes, sha256=manifest.sha256)
        stated = Inspection(source=f"{manifest.source} on {manifest.node}", upload=upload)
        request = CreateInspectionRequest(
            inspection=ParseDict(manifest.details, stated), request_id=f"edge-{survey.id}-{manifest.attempt}"
        )

        def send(chunk: object) -> Inspection:
            answer = link.call(stub.UploadVideo, chunk, LONG_CALL_SECONDS)
            self._progress_at = time.monotonic()
            return answer

        # It is kept between tries, since it learns how small a chunk must be to pass a poor link.
        if request.request_id not in self._uploader:
            create = partial(link.call, stub.CreateInspection, request, CALL_SECONDS)
            self._uploader = {request.request_id: Uploader(survey.video, create, send, lambda _: None)}
        return self._uploader[request.request_id].attempt()

    def _put_off(self, survey: Survey, cause: str) -> None:
        self._refused_until[survey.id] = time.monotonic() + _PAUSE_AFTER_REFUSAL
        self._notices.warn(survey.id, f"survey {survey.id} stays spooled: {cause}")
