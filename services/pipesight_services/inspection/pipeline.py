"""The analysis of one video, written once against the three stages' protocols."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from pipesight_services.arrays import Image
from pipesight_services.batching import DEFAULT_BATCH_SIZE, batched
from pipesight_services.detector.detector import Detector, LocalDetector
from pipesight_services.distance.measure import Follower
from pipesight_services.distance.request import FROM_THE_PICTURE, DistanceRequest
from pipesight_services.distance.unseen import cover_pipe
from pipesight_services.features.extractor import FeatureExtractor, LocalFeatureExtractor
from pipesight_services.features.path import CameraPath
from pipesight_services.features.rows import FeatureRows
from pipesight_services.inference.backend import Backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import Sensitivity
from pipesight_services.inference.manifest import DetectorPart, LocalizerPart
from pipesight_services.inspection.looks import Look, Looker
from pipesight_services.inspection.outside import Surroundings
from pipesight_services.inspection.places import place_findings
from pipesight_services.inspection.prefetch import prefetched
from pipesight_services.inspection.progress import Progress, Reporter
from pipesight_services.inspection.result import Analysis, ScoreTrack, Sighting
from pipesight_services.inspection.sightings import SightingCollector, unbroken
from pipesight_services.inspection.steps import SeenSteps, Step
from pipesight_services.jpeg import jpeg_bytes
from pipesight_services.localizer.localizer import Localizer, LocalLocalizer
from pipesight_services.runtime.stages import timed, timed_items
from pipesight_services.video.coverage import GapReason, measure_coverage
from pipesight_services.video.hardware import DecoderName
from pipesight_services.video.info import VideoInfo
from pipesight_services.video.reader import VideoReader
from pipesight_services.video.spool import FrameSpool

_STEPS_TOGETHER = 16  # Each change of thread leaves the caches cold.
_BATCHES_AHEAD = 6  # Enough to keep the decoder busy while the counter is searched for.
_BY_DISTANCE = (GapReason.TOO_FAST, GapReason.FROZEN)


@dataclass(frozen=True)
class Pipeline:
    """It holds nothing of any video, so several threads may share it."""

    extractor: FeatureExtractor
    localizer: Localizer
    detector: Detector
    detector_part: DetectorPart
    localizer_part: LocalizerPart
    batch_size: int = DEFAULT_BATCH_SIZE
    decoder: DecoderName = DecoderName.SOFTWARE

    @classmethod
    def local(cls, bundle: Bundle, backend: Backend, batch_size: int = DEFAULT_BATCH_SIZE) -> Pipeline:
        return cls(
            LocalFeatureExtractor(bundle.features, backend, batch_size),
            LocalLocalizer(bundle.localizer, backend),
            LocalDetector(bundle.detector, backend),
            bundle.detector,
            bundle.localizer,
            batch_size,
        )

    def analyze(
        self,
        video: Path,
        progress: Progress = lambda done, total: None,
        distances: DistanceRequest = FROM_THE_PICTURE,
        sensitivity: Sensitivity = Sensitivity.NORMAL,
    ) -> Analysis:
        part, least = self.detector_part.at(sensitivity), self.localizer_part.confidence_at(sensitivity)
        reporter = Reporter(progress)
        with (
            VideoReader(video, self.decoder, reporter.repeat) as reader,
            FrameSpool() as spool,
            closing(Follower(distances, spool)) as follower,
        ):
            seen = SeenSteps(reader, spool, part.input_size)
            surroundings = Surroundings()
            collector = SightingCollector(part, lambda step: jpeg_bytes(spool.picture(step)), follower.stands)
            tracks: list[ScoreTrack] = []

            def on_step(step: Step, image: Image | None) -> None:
                if image is not None:
                    surroundings.add(step.start, image)
                reporter.report(step.end, reader.info.duration)

            looker = Looker(self.detector, spool.image, part.confidence, self.batch_size)
            waiting = _WaitingSteps(on_step, follower, looker)
            steps = timed_items("decode", batched(seen.with_unseen(), _STEPS_TOGETHER))
            with closing(looker), prefetched(steps, _BATCHES_AHEAD) as decoded, closing(reporter):
                images = waiting.images(chain.from_iterable(timed_items("decode_wait", decoded)))
                # Closed at once on an error, so that a remote stage gets its place back.
                with closing(waiting.rows(timed_items("features", self.extractor.extract(images)))) as rows:
                    for located in timed_items("localizer", self.localizer.locate(rows)):
                        stretch = located.at_least(least)
                        looks = looker.take(stretch.scores.tolist(), stretch.intervals)
                        collector.add(looks, stretch.intervals, surroundings.changes(looks[-1].step.end))
                        _extend_tracks(tracks, looks)
                        spool.release_before(
                            min(collector.earliest_needed(looks[-1]), follower.earliest_needed())
                        )
            with timed("findings"):
                return _conclude(reader.info, collector.finish(), seen, follower, surroundings, tracks)


def _conclude(
    video: VideoInfo,
    sightings: list[Sighting],
    seen: SeenSteps,
    follower: Follower,
    surroundings: Surroundings,
    scores: list[ScoreTrack],
) -> Analysis:
    gaps = seen.gaps()
    track, path = follower.finish(video.duration)
    sightings, outside = surroundings.outside_pipe(sightings, track, path, gaps)
    # The last step may reach past the last frame.
    sightings = [replace(one, end=min(one.end, video.duration)) for one in sightings]
    placed = place_findings(sightings, track, path, video.width / video.height)
    findings = [finding.with_key_times(seen.frame_time) for finding in placed]
    pipe = cover_pipe(track, path, measure_coverage(video.duration, gaps).gaps)
    passed = [one.gap for one in pipe.gaps if one.gap.reason in _BY_DISTANCE] if pipe else []
    outside = [(start, min(end, video.duration)) for start, end in outside]
    return Analysis(
        video, findings, measure_coverage(video.duration, gaps + passed), scores, track, pipe, outside
    )


class _WaitingSteps:
    """Notes what passes into the features and the localizer, which know rows but not times."""

    def __init__(
        self, on_step: Callable[[Step, Image | None], None], follower: Follower, looker: Looker
    ) -> None:
        self._on_step, self._follower, self._looker = on_step, follower, looker
        self._without_rows: deque[Step] = deque()

    def images(self, decoded: Iterable[tuple[Step, Image | None]]) -> Iterator[Image]:
        for step, image in decoded:
            self._on_step(step, image)
            if image is not None:
                self._without_rows.append(step)
                yield image

    def rows(self, chunks: Generator[FeatureRows, None, None]) -> Generator[FeatureRows, None, None]:
        # Boxes and the counter are read here, while the decoder is still at work.
        with closing(chunks):
            for chunk in chunks:
                steps = [self._without_rows.popleft() for _ in range(len(chunk))]
                self._looker.add(steps, chunk.fresh.tolist())
                path = CameraPath(np.array([step.start for step in steps]), chunk.motion, chunk.fresh)
                self._follower.add([step.kept for step in steps], path)
                yield chunk
        self._follower.flush()


def _extend_tracks(tracks: list[ScoreTrack], looks: list[Look]) -> None:
    for piece in unbroken(looks, 0):
        track = ScoreTrack(piece[0].step.start, piece[-1].step.end, tuple(look.score for look in piece))
        if tracks and tracks[-1].end == track.start:
            earlier = tracks.pop()
            track = ScoreTrack(earlier.start, track.end, earlier.scores + track.scores)
        tracks.append(track)
