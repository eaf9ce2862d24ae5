"""How findings compare with the log that operators wrote of the same videos."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipesight.v1.inspection_pb2 import Finding, Inspection
from pipesight.wording import seconds
from pipesight_models.evaluation import estimates
from pipesight_models.evaluation.estimates import Estimate
from pipesight_models.evaluation.log import Entry
from pipesight_services.arrays import Array
from pipesight_services.localizer.spans import contains

_MOST_CODES = 60


@dataclass(frozen=True)
class Outcome:
    defect: Entry
    found_as: str | None
    """The label of the surest finding at it."""
    seen: bool


@dataclass(frozen=True)
class Comparison:
    """One video. If it could not be analysed, it has no length and its defects were not seen."""

    video: Path
    pipe: str
    inspection: Inspection
    outcomes: list[Outcome]
    extras: list[Finding]
    notes: list[Entry]


@dataclass(frozen=True)
class CodeScore:
    code: str
    logged: int
    found: int
    not_seen: int
    share_found: Estimate
    found_as: dict[str, int]


@dataclass(frozen=True)
class InspectionScores:
    videos: int
    pipes: int
    hours: float
    all_codes: CodeScore | None
    by_code: list[CodeScore]
    extras: int
    extras_per_hour: Estimate
    """Of video that was seen: a black picture raises no false alarm, and must not pass for a quiet one."""
    left_to_watch: Estimate
    not_seen: Estimate


def sighting_spans(findings: Sequence[Finding]) -> Array:
    views = [one for finding in findings for one in finding.sightings or [finding]]
    return np.array([(seconds(one.start), seconds(one.end)) for one in views]).reshape(-1, 2)


def compare(
    inspection: Inspection, defects: Sequence[Entry], tolerance: float
) -> tuple[list[Outcome], list[Finding]]:
    """A defect is found if a finding was in view within `tolerance` seconds of its logged time."""
    first = np.array([one.time for one in defects]) - tolerance
    last = np.array([one.until for one in defects]) + tolerance
    labels: dict[int, str] = {}
    extras = []
    for finding in sorted(inspection.findings, key=lambda one: one.confidence):
        spans = sighting_spans([finding])
        matched = np.flatnonzero(((spans[:, :1] <= last) & (first < spans[:, 1:])).any(axis=0))
        labels |= dict.fromkeys(matched.tolist(), finding.label)
        if not len(matched):
            extras.append(finding)
    hidden: Array = contains(_gaps(inspection), first + tolerance).sum(axis=0) + inspection.HasField("error")
    outcomes = [Outcome(one, labels.get(i), i in labels or not hidden[i]) for i, one in enumerate(defects)]
    return outcomes, sorted(extras, key=lambda one: seconds(one.start))


def score_inspections(comparisons: Sequence[Comparison]) -> InspectionScores:
    analysed = [one for one in comparisons if not one.inspection.HasField("error")]
    length = _by_pipe(analysed, lambda one: seconds(one.inspection.video.duration))
    unseen = _by_pipe(analysed, lambda one: _covered(_gaps(one.inspection)))
    to_watch = _by_pipe(
        analysed,
        lambda one: _covered(np.vstack([_gaps(one.inspection), sighting_spans(one.inspection.findings)])),
    )
    extras = _by_pipe(analysed, lambda one: len(one.extras))
    everything = [(one.pipe, outcome) for one in comparisons for outcome in one.outcomes]
    by_code = defaultdict(list)
    for pipe, outcome in everything:
        by_code[outcome.defect.code.casefold()].append((pipe, outcome))
    groups = sorted(by_code.values(), key=len, reverse=True)
    scores = [_code_score(group[0][1].defect.code, group) for group in groups[:_MOST_CODES]]
    if rest := [one for group in groups[_MOST_CODES:] for one in group]:  # Codes may be free text.
        scores.append(_code_score("(other codes)", rest))
    return InspectionScores(
        videos=len(comparisons),
        pipes=len({one.pipe for one in comparisons}),
        hours=float(length.sum() / 3600),
        all_codes=_code_score("all", everything) if everything else None,
        by_code=scores,
        extras=int(extras.sum()),
        extras_per_hour=estimates.rate(extras, np.maximum(length - unseen, 1) / 3600),
        left_to_watch=estimates.share_of_time(to_watch, length),
        not_seen=estimates.share_of_time(unseen, length),
    )


def _code_score(code: str, outcomes: list[tuple[str, Outcome]]) -> CodeScore:
    logged = Counter(pipe for pipe, _ in outcomes)
    found = Counter(pipe for pipe, one in outcomes if one.found_as)
    share = estimates.proportion(np.array([found[pipe] for pipe in logged]), np.array(list(logged.values())))
    labels = Counter(one.found_as for _, one in outcomes if one.found_as)
    not_seen = sum(not one.seen for _, one in outcomes)
    return CodeScore(code, logged.total(), found.total(), not_seen, share, dict(labels.most_common()))


def _by_pipe(comparisons: Sequence[Comparison], measure: Callable[[Comparison], float]) -> Array:
    totals: dict[str, float] = defaultdict(float)
    for one in comparisons:
        totals[one.pipe] += measure(one)
    return np.array(list(totals.values()))


def _gaps(inspection: Inspection) -> Array:
    return np.array([(seconds(gap.start), seconds(gap.end)) for gap in inspection.coverage.gaps]).reshape(
        -1, 2
    )


def _covered(spans: Array) -> float:
    """The length of their union."""
    starts, ends = spans[np.argsort(spans[:, 0])].T
    reached = np.maximum.accumulate(np.concatenate([[0], ends]))
    return float((reached[1:] - np.maximum(starts, reached[:-1])).clip(min=0).sum())
