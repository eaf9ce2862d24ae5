"""A video as the networks read it: one picture for every step in which the pipe could be seen."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from pipesight_services.arrays import Image
from pipesight_services.features.motion import thumbnail
from pipesight_services.features.path import shows_bore
from pipesight_services.features.rows import MAX_HOLD_STEPS, STEPS_PER_SECOND
from pipesight_services.inference.preprocess import resize
from pipesight_services.video.coverage import Gap, GapReason
from pipesight_services.video.quality import QualityGaps, judge
from pipesight_services.video.reader import IMAGE_SIZE, Sample, VideoReader
from pipesight_services.video.scenery import is_street, is_title_card
from pipesight_services.video.spool import FrameSpool

_LEAD_IN_STEPS = 10 * STEPS_PER_SECOND
"""After this much of other pictures in a row, the camera is underground."""


@dataclass(frozen=True, slots=True)
class Step:
    number: int
    shown: int
    """The step in which its picture was sampled: an earlier one, if the source is slower than the steps."""
    kept: int
    """The latest step whose picture went to the spool, for the detector, the counter and key frames."""

    @property
    def start(self) -> float:
        return self.number / STEPS_PER_SECOND

    @property
    def end(self) -> float:
        return (self.number + 1) / STEPS_PER_SECOND


class SeenSteps:
    """Unseen pictures are left out, so that they can neither become a finding nor pass for sound pipe."""

    def __init__(
        self, reader: VideoReader, spool: FrameSpool | None = None, spool_size: tuple[int, int] = IMAGE_SIZE
    ) -> None:
        self._reader, self._spool, self._spool_size = reader, spool, spool_size
        self._quality = QualityGaps()
        self._gaps_passed = 0
        self._below_ground = 0
        self._kept: int | None = None
        self._times: dict[int, float] = {}

    def __iter__(self) -> Iterator[tuple[Step, Image]]:
        return ((step, image) for step, image in self.with_unseen() if image is not None)

    def with_unseen(self) -> Iterator[tuple[Step, Image | None]]:
        """Unseen steps come with no picture, so that blank tape shows progress and can be stopped."""
        held: tuple[Sample, Image] | None = None
        for sample in self._reader.samples(STEPS_PER_SECOND, self._spool_size):
            yield from self._hold(held, sample.step)
            image = resize(sample.image, IMAGE_SIZE)
            reason = judge(image) or self._not_pipe(image)
            self._quality.add(sample.time, reason)
            self._times[sample.step] = sample.time
            held = None if reason else (sample, image)
            if reason:
                self._kept = None
                yield Step(sample.step, sample.step, sample.step), None
        self._kept = None  # The last picture has the counter's last value.
        yield from self._hold(held, round(self._reader.info.duration * STEPS_PER_SECOND))

    def frame_time(self, step_start: float) -> float:
        """When the frame that was sampled in a step is shown, which is where a player must seek."""
        return max(self._times.get(round(step_start * STEPS_PER_SECOND), 0.0), step_start)

    def gaps(self) -> list[Gap]:
        """Call it once the steps have run out."""
        return [*self._reader.gaps, *self._quality.finish(self._reader.info.duration)]

    def _not_pipe(self, image: Image) -> GapReason | None:
        if is_title_card(image):
            return GapReason.NOT_PIPE
        if self._below_ground < _LEAD_IN_STEPS and is_street(image) and not shows_bore(thumbnail(image)):
            self._below_ground = 0
            return GapReason.NOT_PIPE
        self._below_ground += 1
        return None

    def _hold(self, held: tuple[Sample, Image] | None, until: int) -> Iterator[tuple[Step, Image]]:
        losses = self._reader.gaps[self._gaps_passed :]
        self._gaps_passed += len(losses)
        if held is not None:
            sample, image = held
            shown, kept = sample.step, self._keep(sample)
            lost_from = (math.ceil(gap.start * STEPS_PER_SECOND) for gap in losses)
            stop = min(until, shown + MAX_HOLD_STEPS, *(step for step in lost_from if step >= shown))
            for number in range(shown, max(stop, shown + 1)):
                yield Step(number, shown, kept), image

    def _keep(self, sample: Sample) -> int:
        """The first picture of each second, and the first after unseen ones."""
        if self._kept is None or sample.step // STEPS_PER_SECOND > self._kept // STEPS_PER_SECOND:
            self._kept = sample.step
            if self._spool:
                self._spool.put(sample)
        return self._kept
