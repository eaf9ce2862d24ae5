"""The measures of PipeSPO's experiments, and their table over seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from pipesight_models.evaluation.intervals import Segment, Segments, interval_precision
from pipesight_services.arrays import Array, Floats
from pipesight_services.localizer.spans import disjoint

OVERLAPS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)


@dataclass(frozen=True)
class Trial:
    ap_by_iou: list[float]
    confidence: float
    false_per_clean_hour: float | None
    """None if no test video is of a clean pipe."""


@dataclass(frozen=True)
class TruthSet:
    truth: Segments
    seconds: Mapping[str, float]

    def judge(self, ranked: Mapping[str, tuple[Array, Floats]], confidence: float) -> Trial:
        """AP takes every ranked interval, as the paper does. False findings are those that would be shown."""
        found = {
            video: [Segment("", start, end, score) for (start, end), score in zip(*pair, strict=True)]
            for video, pair in ranked.items()
        }
        clean = {video: pair for video, pair in ranked.items() if not self.truth[video]}
        false = sum(len(disjoint(spans[scores >= confidence])) for spans, scores in clean.values())
        hours = sum(self.seconds[video] for video in clean) / 3600
        by_overlap = interval_precision(self.truth, found, OVERLAPS, by_label=False)
        return Trial(list(by_overlap.values()), confidence, false / hours if hours else None)


def trial_table(trials: Mapping[str, Sequence[Trial]]) -> tuple[list[str], list[list[str]]]:
    """AP in percent, as the mean over seeds and its standard deviation. Changes are from the first row."""
    means = {name: [100 * fmean(trial.ap_by_iou) for trial in own] for name, own in trials.items()}
    first = next(iter(means.values()))
    rows = [
        [
            name,
            *(f"{100 * fmean(column):.1f}" for column in zip(*(one.ap_by_iou for one in own), strict=True)),
            _spread(means[name]),
            ""
            if means[name] is first
            else _spread([a - b for a, b in zip(means[name], first, strict=True)], "+"),
            _spread([one.false_per_clean_hour for one in own if one.false_per_clean_hour is not None]),
        ]
        for name, own in trials.items()
    ]
    return [
        "Model",
        *(f"{overlap:g}" for overlap in OVERLAPS),
        "Mean",
        "Change",
        "False per clean hour",
    ], rows


def _spread(values: Sequence[float], sign: str = "") -> str:
    if not values:
        return "-"
    return f"{fmean(values):{sign}.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")
