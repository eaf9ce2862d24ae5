"""Decides which survey the frames belong to. The camera's thread and the operator both call it."""

import logging
import threading
import time
from typing import Any

import av

from pipesight_services.edge.coded import Coded
from pipesight_services.edge.notices import Notices
from pipesight_services.edge.recording import Recording
from pipesight_services.edge.spool import Manifest, Spool
from pipesight_services.errors import StateError
from pipesight_services.video.coverage import Gap

_log = logging.getLogger(__name__)
_MOST_LEAD_IN_BYTES = 16 << 20
_PAUSE_AFTER_FAILURE = 2.0
# Well inside what a gateway takes.
_LONGEST_SECONDS, _MOST_BYTES = 8 * 3600, 16 << 30


class Recorder:
    def __init__(self, spool: Spool, blank: Manifest, notices: Notices) -> None:
        """`blank` is what each new survey's manifest starts as."""
        self._spool, self._blank, self._notices = spool, blank, notices
        self._lock = threading.RLock()
        self._since_key_frame: list[Coded] = []
        self._lead_in_bytes = 0
        self._paused_until = 0.0
        self._accepting = False
        self.recording: Recording | None = None
        self.disk_full = False
        self.received_at: float | None = None

    def begin(self) -> None:
        """Goes on with the survey that a dead agent left on this camera, or else starts one."""
        self.recording = recover_surveys(self._spool, self._blank.source if self._blank.live else None)
        if self.recording is None:
            self._open(self._blank.model_copy(deep=True), lost=False)
        self._accepting = True

    def start(self, details: dict[str, Any]) -> None:
        with self._lock:
            if not self._accepting:
                raise StateError("the agent is starting or stopping")
            if self.recording:
                self.end()
            stated = {"details": self._blank.details | details, "by_operator": True}
            self._open(self._blank.model_copy(update=stated, deep=True), lost=not self._since_key_frame)

    def describe(self, details: dict[str, Any]) -> None:
        with self._lock:
            survey = self._required().survey
            pipe = survey.manifest.details.get("pipe", {}) | details.get("pipe", {})
            survey.manifest.details |= details | ({"pipe": pipe} if pipe else {})
            survey.save()

    def end(self, cut_short: bool = False) -> None:
        with self._lock:
            recording = self._required()
            recording.close(cut_short)
            self.recording = None
            _log.info("survey %s has ended", recording.survey.id)

    def finish(self, cut_short: bool) -> None:
        """As the agent stops. Only the operator ends a camera's survey that the operator began."""
        with self._lock:
            self._accepting = False
            if self.recording and self._blank.live and self.recording.survey.manifest.by_operator:
                self.recording.interrupt()
                self.recording.survey.save()
                _log.info(
                    "survey %s stays open, and goes on if the agent is back soon", self.recording.survey.id
                )
                self.recording = None
            elif self.recording:
                self.end(cut_short)

    def write(self, coded: Coded) -> None:
        with self._lock:
            self.received_at = time.monotonic()
            if coded.key and self.recording and _is_overlong(self.recording):
                manifest = self.recording.survey.manifest
                self.end()
                stated = {"details": manifest.details, "by_operator": manifest.by_operator}
                self._since_key_frame = []
                self._open(self._blank.model_copy(update=stated, deep=True), lost=False)
            self._keep_for_lead_in(coded)
            self._record(coded)

    def note_gap(self, gap: Gap) -> None:
        with self._lock:
            if self.recording:
                self.recording.note_hole(gap.start, gap.end)

    def lose_camera(self) -> None:
        with self._lock:
            self._since_key_frame, self.received_at = [], None
            if self.recording:
                self.recording.interrupt()

    def _open(self, manifest: Manifest, lost: bool) -> None:
        if self._since_key_frame:
            manifest.expected_end -= self._since_key_frame[0].time
        self.recording = Recording(self._spool.create(manifest), lost)
        _log.info("survey %s has started", self.recording.survey.id)
        for coded in self._since_key_frame:
            self._record(coded)

    def _keep_for_lead_in(self, coded: Coded) -> None:
        """A survey can start at any moment, but its video only at a key frame."""
        self._lead_in_bytes = len(coded.data) + (0 if coded.key else self._lead_in_bytes)
        if coded.key or self._lead_in_bytes > _MOST_LEAD_IN_BYTES:
            self._since_key_frame = []
        if coded.key or self._since_key_frame:
            self._since_key_frame.append(coded)

    def _record(self, coded: Coded) -> None:
        if self.recording is None:
            return
        if self.disk_full or time.monotonic() < self._paused_until:
            self.recording.interrupt()
            return
        try:
            self.recording.write(coded)
        except (OSError, av.FFmpegError) as error:
            self._notices.warn("recording", f"NOT RECORDING: the spool cannot be written: {error.strerror}")
            self._paused_until = time.monotonic() + _PAUSE_AFTER_FAILURE
            self.recording.interrupt()
        else:
            if coded.key:
                self._notices.clear("recording", "recording again")

    def _required(self) -> Recording:
        if self.recording is None:
            raise StateError("no survey is being recorded")
        return self.recording


def recover_surveys(spool: Spool, camera: str | None) -> Recording | None:
    """Closes each survey that was left open, but for a recent one of `camera`, which is returned."""
    resumed = None
    for survey in spool.surveys():
        if not survey.manifest.closed:
            recording, recent = Recording.recover(survey)
            if recent and survey.manifest.source == camera and resumed is None:
                resumed = recording
                _log.warning("survey %s was interrupted. It goes on, and the break is a gap", survey.id)
            else:
                recording.close(cut_short=True)
                _log.warning("survey %s was interrupted. It has been closed, and ends in a gap", survey.id)
    return resumed


def _is_overlong(recording: Recording) -> bool:
    return recording.reach > _LONGEST_SECONDS or recording.bytes > _MOST_BYTES
