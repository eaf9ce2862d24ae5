"""The localizer stage."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pipesight_services.arrays import Floats
from pipesight_services.features.rows import FeatureRows
from pipesight_services.inference.backend import Backend
from pipesight_services.inference.choices import Sensitivity
from pipesight_services.inference.manifest import LocalizerPart
from pipesight_services.localizer.proposals import rank_intervals
from pipesight_services.localizer.spans import disjoint
from pipesight_services.localizer.windows import Scored, score_windows

_QUIET_STEPS = 12


@dataclass(frozen=True)
class Interval:
    """Steps [start, end) of its stretch."""

    start: int
    end: int
    confidence: float


@dataclass(frozen=True, eq=False)
class Stretch:
    """The next steps of the video that are settled: a score for each, and disjoint intervals in order.

    The intervals are those of the highest sensitivity. Leaving out the weaker ones gives any other.
    """

    scores: Floats
    intervals: list[Interval]

    def at_least(self, confidence: float) -> "Stretch":
        return Stretch(self.scores, [one for one in self.intervals if one.confidence >= confidence])


class Localizer(Protocol):
    def locate(self, chunks: Iterable[FeatureRows]) -> Iterator[Stretch]:
        """Stretches that together cover every row of one video, at most three windows behind the input."""


class LocalLocalizer:
    def __init__(self, part: LocalizerPart, backend: Backend) -> None:
        self._part = part
        self._scorer, self._refiner = backend.load("localizer"), backend.load("refiner")

    def locate(self, chunks: Iterable[FeatureRows]) -> Iterator[Stretch]:
        waiting: list[Scored] = []
        for scored in score_windows(chunks, self._scorer, self._part.window):
            joined = Scored.join([*waiting, scored])
            cut = self._cut(joined.score)
            if cut:
                yield self._settle(Scored(joined.table[:cut]))
            waiting = [Scored(joined.table[cut:])]
        if waiting and len(waiting[0].table):
            yield self._settle(waiting[0])

    def _cut(self, score: Floats) -> int:
        """The middle of the last lull, where no interval can be cut in two; 0 waits for one."""
        if len(score) < 2 * _QUIET_STEPS:
            return 0
        peaks = np.lib.stride_tricks.sliding_window_view(score, 2 * _QUIET_STEPS).max(axis=1)
        if len(lulls := np.flatnonzero(peaks <= min(self._part.score_thresholds))):
            return int(lulls[-1]) + _QUIET_STEPS
        if len(score) < 2 * self._part.window:
            return 0
        # A pipe damaged throughout has no lull, and the frames that wait on disk must stay bounded.
        half = len(peaks) // 2
        return half + int(peaks[half:].argmin()) + _QUIET_STEPS

    def _settle(self, scored: Scored) -> Stretch:
        spans, confidences = rank_intervals(scored, self._refiner, self._part)
        chosen = disjoint(spans[confidences >= self._part.confidence_at(Sensitivity.HIGH)])
        intervals = [Interval(int(spans[i, 0]), int(spans[i, 1]), float(confidences[i])) for i in chosen]
        return Stretch(scored.score.copy(), intervals)
