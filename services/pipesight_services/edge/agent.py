"""Puts the agent's parts together, each on a thread of its own."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipesight_services.edge import metrics
from pipesight_services.edge.camera import SILENCE_SECONDS
from pipesight_services.edge.capture import capture_camera, capture_file
from pipesight_services.edge.courier import Courier
from pipesight_services.edge.link import Link
from pipesight_services.edge.lookout import Alert, Lookout
from pipesight_services.edge.notices import Notices
from pipesight_services.edge.pictures import Pictures
from pipesight_services.edge.playback import Playback
from pipesight_services.edge.recorder import Recorder
from pipesight_services.edge.room import Room, measure_room
from pipesight_services.edge.source import Source
from pipesight_services.edge.spool import Manifest, Spool
from pipesight_services.edge.watcher import Watcher
from pipesight_services.edge.workers import Workers
from pipesight_services.errors import InputError, UnavailableError
from pipesight_services.runtime.process import DRAIN_SECONDS

_SYNC_SECONDS = 0.5
_PARTING_SECONDS = 2.0


@dataclass(frozen=True)
class Settings:
    source: Source
    node: str
    reserve_bytes: int
    details: dict[str, Any] = field(default_factory=dict)
    """What every survey of this run starts with."""
    alert_confidence: float | None = None


class Agent:
    def __init__(
        self,
        settings: Settings,
        spool: Spool,
        watcher: Watcher,
        link: Link | None,
        notices: Notices,
        on_alert: Callable[[Alert], object],
    ) -> None:
        self.settings, self.link, self.notices = settings, link, notices
        self._spool, self._watcher = spool, watcher
        source = settings.source
        blank = Manifest(source=source.name, node=settings.node, live=source.live, details=settings.details)
        try:
            self._playback = None if source.live else Playback(Path(source.location))
        except InputError as error:
            raise InputError(f"{source.name}: {error}") from error
        if self._playback:
            blank.simulated, blank.expected_end = self._playback.info.simulated, self._playback.info.duration
        self.recorder, self.pictures, self.room = Recorder(spool, blank, notices), Pictures(), Room()
        self.lookout = Lookout(watcher, self.recorder, notices, on_alert, settings.alert_confidence)

    @property
    def camera_up(self) -> bool:
        received_at = self.recorder.received_at
        return received_at is not None and time.monotonic() - received_at < SILENCE_SECONDS

    def run(self, stopping: threading.Event) -> None:
        """Until a file ends or `stopping` is set, and then for as long as delivery is getting somewhere."""
        if self._playback:  # A file can wait for the detector. A camera cannot.
            with suppress(UnavailableError):
                self._watcher.prepare()
        self.recorder.begin()
        self._measure()
        workers, ended, last_call = Workers(), threading.Event(), threading.Event()
        workers.start(self.pictures.decode, ended)
        workers.start(self.lookout.run, self.pictures.unwatched, ended)
        workers.start(self._keep_house, ended)
        if self.link:
            workers.start(self.link.keep_checking_in, ended)
        courier = workers.start(Courier(self._spool, self.link, self.notices).run, last_call)
        capture = workers.start(self._capture, ended)
        try:
            workers.wait_for(capture, stopping)
            ended.set()
            self.pictures.unwatched.close()
            capture.join(_PARTING_SECONDS)
            self.recorder.finish(cut_short=True)
            last_call.set()
            workers.wait_for(courier, stopping, grace=DRAIN_SECONDS)
        finally:
            ended.set()
            self.pictures.unwatched.close()
            last_call.set()
            workers.join(_PARTING_SECONDS)

    def _capture(self, stop: threading.Event) -> None:
        if self._playback:
            capture_file(self._playback, self.recorder, self.pictures, stop)
        else:
            capture_camera(self.settings.source, self.recorder, self.pictures, self.notices, stop)

    def _keep_house(self, stop: threading.Event) -> None:
        while not stop.wait(_SYNC_SECONDS):
            try:
                if recording := self.recorder.recording:
                    recording.sync()
                self._measure()
            except OSError as error:
                self.notices.warn("card", f"THE SPOOL'S DISK IS FAILING: {error.strerror}")
            else:
                self.notices.clear("card")

    def _measure(self) -> None:
        self.room = measure_room(self._spool, self.recorder, self.settings.reserve_bytes, self.notices)
        metrics.CAMERA_UP.set(self.camera_up)
