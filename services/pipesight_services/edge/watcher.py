"""Detection on the newest picture."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

from pipesight.v1.detection_pb2 import Detection
from pipesight_services.converters import bundle_message, still_message
from pipesight_services.detector.detector import Detector, LocalDetector
from pipesight_services.detector.stills import look_at_stills
from pipesight_services.edge import metrics
from pipesight_services.edge.pictures import Picture
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.newest import Newest
from pipesight_services.runtime.metrics import note_bundle
from pipesight_services.video.pictures import Converter

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Look:
    picture: Picture
    detections: Sequence[Detection]
    not_seen: str
    """Why the picture shows no pipe, or empty."""
    alert_confidence: float


class Watcher(Protocol):
    def prepare(self) -> None:
        """Does now what would hold up the first look."""

    def looks(self, pictures: Newest[Picture]) -> Iterator[Look]:
        """Until `pictures` is closed. After a PipesightError it may be called again."""


class LocalWatcher:
    def __init__(self, bundle: Bundle, open_detector: Callable[[], Detector]) -> None:
        self._part, self._bundle = bundle.detector, bundle_message(bundle)
        self._detector = cache(open_detector)

    def prepare(self) -> None:
        self._detector()

    def looks(self, pictures: Newest[Picture]) -> Iterator[Look]:
        detector, converter, part = self._detector(), Converter(), self._part
        while not pictures.exhausted:
            if picture := pictures.take(_POLL_SECONDS):
                image = converter.rgb(converter.progressive(picture.frame), part.input_size, 0)
                [still] = look_at_stills([image], detector, part.confidence)
                seen = still_message("", still, self._bundle)
                yield Look(picture, seen.detections, seen.not_seen, part.alert_confidence)


def open_local_watcher(
    folder: Path | None,
    backend: BackendName,
    precision: Precision,
    triton: str | None,
    engine_cache: Path | None,
) -> LocalWatcher:
    """The network is loaded later: building an engine takes minutes, and recording must not wait for that."""
    bundle = Bundle.open(folder)
    note_bundle(bundle)
    for label in bundle.detector.labels:
        metrics.ALERTS.labels(label)
    return LocalWatcher(
        bundle,
        lambda: LocalDetector(
            bundle.detector, open_backend(bundle, backend, precision, triton, engine_cache)
        ),
    )
