"""PACP's ratings."""

import math
from collections import Counter

from pipesight.v1.survey_pb2 import Observation, PacpRating, PacpRatings
from pipesight_services.survey.entries import Kind
from pipesight_services.survey.grades import Graded
from pipesight_services.survey.lengths import FEET, METERS, convert

_CONTINUOUS_STEPS = {FEET: 5.0, METERS: 1.5}


def pacp_ratings(graded: list[Graded], ungraded: int, *, well_seen: bool) -> PacpRatings:
    def rate(*kinds: Kind) -> PacpRating | None:
        counts: Counter[int] = Counter()
        for one in graded:
            if one.entry.kind in kinds:
                counts[one.grade] += _count(one.observation)
        return _rating(counts) if counts or (well_seen and not ungraded) else None

    overall = rate(Kind.STRUCTURAL, Kind.OPERATIONAL)
    return PacpRatings(
        ungraded_count=ungraded,
        structural=rate(Kind.STRUCTURAL),
        operational=rate(Kind.OPERATIONAL),
        overall=overall,
        likelihood_of_failure=_likelihood(overall.quick) if overall else None,
    )


def _count(observation: Observation) -> int:
    """A continuous defect counts once for each step of its length. Halves round up."""
    unit = observation.distance.unit
    if unit not in _CONTINUOUS_STEPS or (end := convert(observation.end_distance, unit)) is None:
        return 1
    steps = abs(end - observation.distance.value) / _CONTINUOUS_STEPS[unit]
    return max(1, math.floor(round(steps, 6) + 0.5))


def _rating(counts: Counter[int]) -> PacpRating:
    rating = sum(grade * count for grade, count in counts.items())
    quick = "".join(f"{grade}{_digit(counts[grade])}" for grade in sorted(counts, reverse=True)[:2])
    return PacpRating(
        rating=rating, index=round(rating / (counts.total() or 1), 2), quick=quick.ljust(4, "0")
    )


def _digit(count: int) -> str:
    return str(count) if count < 10 else chr(min(ord("A") + (count - 10) // 5, ord("Z")))


def _likelihood(quick: str) -> float:
    return max(1.0, int(quick[:2]) / 10 if quick[1].isdigit() else int(quick[0]) + 1.0)
