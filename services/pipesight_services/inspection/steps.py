"""A video as the networks read it: one picture for every step in which the pipe could be seen."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from pipesight_services.arrays import Image
from pipesight_services.features.rows import MAX_HOLD_STEPS, STEPS_PER_SECOND
from pipesight_services.inference.preprocess import resize
from pipesight_services.video.coverage import Coverage, measure_coverage
from pipesight_services.video.quality import QualityGaps, judge
from pipesight_services.video.reader import IMAGE_SIZE, VideoReader
from pipesight_services.video.spool import FrameSpool


@dataclass(frozen=True, slots=True)
class Step:
    number: int
    shown: int
    """The step in which its picture was sampled: an earlier one, if the source is slower than the steps."""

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

    def __iter__(self) -> Iterator[tuple[Step, Image]]:
        held: tuple[int, Image] | None = None
        for sample in self._reader.samples(STEPS_PER_SECOND, self._spool_size):
            yield from self._hold(held, sample.step)
            image = resize(sample.image, IMAGE_SIZE)
            reason = judge(image)
            self._quality.add(sample.time, reason)
            held = None if reason else (sample.step, image)
            if held and self._spool:
                self._spool.put(sample)
        yield from self._hold(held, round(self._reader.info.duration * STEPS_PER_SECOND))

    def coverage(self) -> Coverage:
        """Call it once the steps have run out."""
        duration = self._reader.info.duration
        return measure_coverage(duration, [*self._reader.gaps, *self._quality.finish(duration)])

    def _hold(self, held: tuple[int, Image] | None, until: int) -> Iterator[tuple[Step, Image]]:
        losses = self._reader.gaps[self._gaps_passed :]
        self._gaps_passed += len(losses)
        if held is not None:
            shown, image = held
            lost_from = (math.ceil(gap.start * STEPS_PER_SECOND) for gap in losses)
            stop = min(until, shown + MAX_HOLD_STEPS, *(step for step in lost_from if step >= shown))
            for number in range(shown, max(stop, shown + 1)):
                yield Step(number, shown), image
