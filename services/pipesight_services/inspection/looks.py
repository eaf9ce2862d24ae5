"""Spends the detector where it counts: on one picture a second, unless it shows nothing new.

Along plain pipe it sweeps every other one. A finding needs boxes on two pictures, so one between two
that have none is passed over, unless the localizer asks for it.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from pipesight_services.arrays import Image
from pipesight_services.batching import batched
from pipesight_services.detector.boxes import Boxes
from pipesight_services.detector.detector import Detector
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.inspection.steps import Step
from pipesight_services.localizer.localizer import Interval
from pipesight_services.runtime.sideline import Sideline

_NO_BOXES = Boxes.empty()


@dataclass(frozen=True, eq=False)
class Look:
    """What both models made of one step."""

    step: Step
    picture: int
    """The step whose picture it shows; equal for all the steps of a stop."""
    score: float
    boxes: Boxes
    boxed: int
    """The step whose picture the boxes stand for."""


class Looker:
    """Takes one video's steps in order, and holds their boxes until the localizer has scored them."""

    def __init__(
        self, detector: Detector, image: Callable[[int], Image], confidence: float, batch_size: int
    ) -> None:
        self._detector, self._image = detector, image
        self._confidence, self._batch_size = confidence, batch_size
        self._waiting: deque[tuple[Step, int, int]] = deque()
        self._due: list[int] = []
        self._boxes: dict[int, Boxes] = {}
        self._picture = self._boxed = -1
        self._put_off_last = True
        self._sideline = Sideline("detector", backlog=1)

    def close(self) -> None:
        self._sideline.close()

    def add(self, steps: Sequence[Step], fresh: Sequence[bool]) -> None:
        for step, new in zip(steps, fresh, strict=True):
            self._picture = step.shown if new else self._picture
            if self._boxed < self._picture <= step.kept:
                self._put_off_last = not self._put_off_last and _in_a_row(self._boxed, step.kept)
                self._boxed = step.kept
                if not self._put_off_last:
                    self._due.append(step.kept)
            self._waiting.append((step, self._picture, self._boxed))
            if len(self._due) == self._batch_size:
                self._send()

    def take(self, scores: Sequence[float], intervals: Sequence[Interval]) -> list[Look]:
        """The next steps, one for each score. `intervals` count from the first of them."""
        self._send()
        self._sideline.wait()
        taken = [self._waiting.popleft() for _ in scores]
        self._catch_up([boxed for _, _, boxed in taken], intervals)
        looks = [
            Look(step, picture, score, self._boxes.get(boxed, _NO_BOXES), boxed)
            for (step, picture, boxed), score in zip(taken, scores, strict=True)
        ]
        self._boxes = {step: boxes for step, boxes in self._boxes.items() if step >= looks[-1].boxed}
        return looks

    def _catch_up(self, boxed: list[int], intervals: Sequence[Interval]) -> None:
        """Detects the pictures that were put off, except those that can be passed over."""
        asked_for = {step for one in intervals for step in boxed[one.start : one.end]}
        steps = sorted(set(boxed))
        passed_over = {
            step
            for before, step, after in zip(steps, steps[1:], steps[2:], strict=False)
            if step not in self._boxes
            and step not in asked_for
            and _in_a_row(step, after)
            and not (len(self._boxes[before]) or len(self._boxes[after]))
        }
        self._due = sorted(set(steps) - set(self._boxes) - passed_over)
        self._send()
        self._sideline.wait()

    def _send(self) -> None:
        for batch in batched(self._due, self._batch_size):
            self._sideline.add(partial(self._detect, batch))
        self._due = []

    def _detect(self, steps: list[int]) -> None:
        found = self._detector.detect([self._image(step) for step in steps], self._confidence)
        self._boxes.update(zip(steps, found, strict=True))


def _in_a_row(earlier: int, later: int) -> bool:
    """With no stop and no unseen stretch between them."""
    return later - earlier <= STEPS_PER_SECOND
