"""Spends the detector where it counts: on every new picture in an interval, and once a second elsewhere."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pipesight_services.arrays import Array
from pipesight_services.batching import batched
from pipesight_services.detector.boxes import Boxes
from pipesight_services.detector.detector import Detector
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.inspection.steps import Step
from pipesight_services.localizer.localizer import Stretch
from pipesight_services.video.spool import FrameSpool

SWEEP_STRIDE = STEPS_PER_SECOND


@dataclass(frozen=True, eq=False)
class Look:
    """What both models made of one step."""

    step: Step
    picture: int
    """The step whose picture it shows; equal for all the steps of a stop."""
    score: float
    boxes: Boxes


def look_at(
    stretch: Stretch,
    steps: Sequence[Step],
    fresh: Sequence[bool],
    spool: FrameSpool,
    detector: Detector,
    confidence: float,
    batch_size: int,
) -> list[Look]:
    # The first step counts as new, because the pictures before it have left the spool.
    pictures = np.maximum.accumulate(
        [step.shown if new else steps[0].shown for step, new in zip(steps, fresh, strict=True)]
    )
    boxes: dict[int, Boxes] = {}

    def detect(wanted: Iterable[int]) -> None:
        for batch in batched(sorted(set(wanted) - boxes.keys()), batch_size):
            found = detector.detect([spool.image(picture) for picture in batch], confidence)
            boxes.update(zip(batch, found, strict=True))

    chosen = np.arange(len(steps)) % SWEEP_STRIDE == 0
    for interval in stretch.intervals:
        chosen[interval.start : interval.end] = True
    detect(pictures[chosen].tolist())
    # A box from the sweep may be a defect that the operator drove past, or one frame's mistake.
    hits = np.isin(pictures, [picture for picture, found in boxes.items() if len(found)])
    detect(pictures[_widened(hits, SWEEP_STRIDE - 1)].tolist())

    nothing = Boxes.empty()
    return [
        Look(step, picture, score, boxes.get(picture, nothing))
        for step, picture, score in zip(steps, pictures.tolist(), stretch.scores.tolist(), strict=True)
    ]


def _widened(mask: Array, reach: int) -> Array:
    return np.convolve(mask, np.ones(2 * reach + 1))[reach:-reach] > 0
