"""Turns looks into alerts, and says so whenever nobody is really watching."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from pipesight.v1.detection_pb2 import Detection
from pipesight_services.edge import metrics
from pipesight_services.edge.notices import Notices
from pipesight_services.edge.pictures import Picture, jpeg_of
from pipesight_services.edge.recorder import Recorder
from pipesight_services.edge.tracker import Tracker
from pipesight_services.edge.watcher import Look, Watcher
from pipesight_services.errors import PipesightError
from pipesight_services.newest import Newest
from pipesight_services.video.pictures import Converter

_ALERTS_KEPT = 50
_THUMBNAIL = (192, 144)
_RETRY_SECONDS = 2.0
_SETTLE_SECONDS = 1.0
"""A verdict on the picture must last this long before the terminal hears of it."""


@dataclass(frozen=True)
class Alert:
    number: int
    detection: Detection
    survey: str | None
    time: float | None
    """In the survey's video."""
    thumbnail: bytes


class Lookout:
    def __init__(
        self,
        watcher: Watcher,
        recorder: Recorder,
        notices: Notices,
        on_alert: Callable[[Alert], object],
        alert_confidence: float | None,
    ) -> None:
        self._watcher, self._recorder, self._notices = watcher, recorder, notices
        self._on_alert, self._alert_confidence = on_alert, alert_confidence
        self._tracker, self._converter = Tracker(), Converter()
        self._survey: str | None = None
        self._verdict_since = 0.0
        self.latest: Look | None = None
        self.alerts: deque[Alert] = deque(maxlen=_ALERTS_KEPT)

    def run(self, pictures: Newest[Picture], stop: threading.Event) -> None:
        """The recording is what matters most, so a detector that fails never stops the agent."""
        while not stop.is_set():
            try:
                for look in self._watcher.looks(pictures):
                    self._notices.clear("detector", "live detection is back")
                    self._consider(look)
            except Exception as error:
                cause = error if isinstance(error, PipesightError) else f"{type(error).__name__}: {error}"
                if not stop.is_set():
                    self._notices.warn("detector", f"NO LIVE ALERTS: {cause}")
            stop.wait(_RETRY_SECONDS)

    def _consider(self, look: Look) -> None:
        shown_at = look.picture.decoded_at
        delay = time.monotonic() - shown_at
        metrics.DELAY.observe(delay)
        self._note_verdict(look)
        self.latest = look
        recording = self._recorder.recording
        if (survey := recording.survey.id if recording else None) != self._survey:
            self._survey, self._tracker = survey, Tracker()  # What is in view is news to the next pipe.
        strong = self._alert_confidence or look.alert_confidence
        for detection in self._tracker.update(shown_at, [] if look.not_seen else look.detections, strong):
            number = self.alerts[-1].number + 1 if self.alerts else 1
            at = max(recording.position - delay, 0.0) if recording else None
            alert = Alert(number, detection, survey, at, jpeg_of(look.picture, _THUMBNAIL, self._converter))
            self.alerts.append(alert)
            metrics.ALERTS.labels(detection.label).inc()
            self._on_alert(alert)

    def _note_verdict(self, look: Look) -> None:
        if self.latest is None or self.latest.not_seen != look.not_seen:
            self._verdict_since = look.picture.decoded_at
        elif look.picture.decoded_at - self._verdict_since >= _SETTLE_SECONDS:
            if look.not_seen:
                self._notices.warn("picture", f"THE PIPE IS NOT SEEN: {look.not_seen.replace('_', ' ')}")
            else:
                self._notices.clear("picture", "the pipe can be seen again")
