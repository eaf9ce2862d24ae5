"""The analysis of one video, written once against the three stages' protocols."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import cv2

from pipesight_services.arrays import Image
from pipesight_services.batching import DEFAULT_BATCH_SIZE
from pipesight_services.detector.detector import Detector, LocalDetector
from pipesight_services.distance.request import FROM_THE_PICTURE, DistanceRequest
from pipesight_services.features.extractor import FeatureExtractor, LocalFeatureExtractor
from pipesight_services.features.rows import FeatureRows
from pipesight_services.inference.backend import Backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.manifest import DetectorPart
from pipesight_services.inspection.findings import group_sightings
from pipesight_services.inspection.looks import Look, look_at
from pipesight_services.inspection.prefetch import prefetched
from pipesight_services.inspection.result import Analysis, ScoreTrack
from pipesight_services.inspection.sightings import SightingCollector, unbroken
from pipesight_services.inspection.steps import SeenSteps, Step
from pipesight_services.localizer.localizer import Localizer, LocalLocalizer
from pipesight_services.video.reader import VideoReader
from pipesight_services.video.spool import FrameSpool

Progress = Callable[[float, float], None]
"""Gets the seconds read and the stated duration, which may be 0 or too short. To cancel, it raises."""

_DECODE_AHEAD = 192  # Steps: enough to keep the decoder busy while the detector works through a stretch.
_JPEG_QUALITY = 88


@dataclass(frozen=True)
class Pipeline:
    """It holds nothing of any video, so several threads may share it."""

    extractor: FeatureExtractor
    localizer: Localizer
    detector: Detector
    detector_part: DetectorPart
    batch_size: int = DEFAULT_BATCH_SIZE

    @classmethod
    def local(cls, bundle: Bundle, backend: Backend, batch_size: int = DEFAULT_BATCH_SIZE) -> Pipeline:
        return cls(
            LocalFeatureExtractor(bundle.features, backend, batch_size),
            LocalLocalizer(bundle.localizer, backend),
            LocalDetector(bundle.detector, backend),
            bundle.detector,
            batch_size,
        )

    def analyze(
        self,
        video: Path,
        progress: Progress = lambda done, total: None,
        distances: DistanceRequest = FROM_THE_PICTURE,
    ) -> Analysis:
        with VideoReader(video) as reader, FrameSpool() as spool:
            seen = SeenSteps(reader, spool, self.detector_part.input_size)
            collector = SightingCollector(self.detector_part, lambda step: _jpeg(spool.picture(step)))
            tracks: list[ScoreTrack] = []
            waiting = _WaitingSteps(lambda step: progress(step.end, reader.info.duration))
            with (
                prefetched(seen, _DECODE_AHEAD) as decoded,
                # Closed at once on an error, so that a remote stage gets its place back.
                closing(waiting.rows(self.extractor.extract(waiting.images(decoded)))) as rows,
            ):
                for stretch in self.localizer.locate(rows):
                    steps, fresh = waiting.take(len(stretch.scores))
                    confidence = self.detector_part.confidence
                    looks = look_at(stretch, steps, fresh, spool, self.detector, confidence, self.batch_size)
                    collector.add(looks, stretch.intervals)
                    _extend_tracks(tracks, looks)
                    spool.release_before(collector.earliest_needed(looks[-1]))
            # The last step may reach past the last frame.
            sightings = [replace(one, end=min(one.end, reader.info.duration)) for one in collector.finish()]
            return Analysis(reader.info, group_sightings(sightings), seen.coverage(), tracks)


class _WaitingSteps:
    """Notes what passes into the features and the localizer, which know rows but not times."""

    def __init__(self, on_step: Callable[[Step], None]) -> None:
        self._on_step = on_step
        self._steps: deque[Step] = deque()
        self._fresh: deque[bool] = deque()

    def images(self, decoded: Iterable[tuple[Step, Image]]) -> Iterator[Image]:
        for step, image in decoded:
            self._steps.append(step)
            self._on_step(step)
            yield image

    def rows(self, chunks: Iterable[FeatureRows]) -> Generator[FeatureRows, None, None]:
        for chunk in chunks:
            self._fresh.extend(chunk.fresh.tolist())
            yield chunk

    def take(self, count: int) -> tuple[list[Step], list[bool]]:
        return [self._steps.popleft() for _ in range(count)], [self._fresh.popleft() for _ in range(count)]


def _extend_tracks(tracks: list[ScoreTrack], looks: list[Look]) -> None:
    for piece in unbroken(looks, 0):
        track = ScoreTrack(piece[0].step.start, piece[-1].step.end, tuple(look.score for look in piece))
        if tracks and tracks[-1].end == track.start:
            earlier = tracks.pop()
            track = ScoreTrack(earlier.start, track.end, earlier.scores + track.scores)
        tracks.append(track)


def _jpeg(picture: Image) -> bytes:
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
