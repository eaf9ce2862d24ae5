"""Ratios over pipes, with 95% confidence intervals.

Defects of one pipe are found or missed together, so it is pipes that are resampled. Resampling cannot doubt
a count of none or all, so its interval is widened to the score interval of independent counts.
"""

import math
from dataclasses import dataclass

import numpy as np

from pipesight_services.arrays import Array

_RESAMPLES, _Z = 2000, 1.96


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def proportion(hits: Array, counts: Array) -> Estimate:
    """Each argument has an item per pipe."""
    count, share = counts.sum(), hits.sum() / counts.sum()
    centre = share + _Z**2 / (2 * count)
    spread = _Z * math.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    low, high = np.clip(np.array([centre - spread, centre + spread]) / (1 + _Z**2 / count), 0, 1)
    return _ratio(hits[counts > 0], counts[counts > 0], low, high)


def rate(events: Array, hours: Array) -> Estimate:
    centre, spread = events.sum() + _Z**2 / 2, _Z * math.sqrt(events.sum() + _Z**2 / 4)
    return _ratio(events, hours, max(centre - spread, 0) / hours.sum(), (centre + spread) / hours.sum())


def share_of_time(parts: Array, wholes: Array) -> Estimate:
    """One pipe says nothing about the next."""
    return _ratio(parts, wholes, *((0, 1) if len(wholes) == 1 else (1, 0)))


def _ratio(above: Array, below: Array, low: float, high: float) -> Estimate:
    random = np.random.default_rng(0)
    draws = (random.integers(len(below), size=len(below)) for _ in range(_RESAMPLES))
    least, most = np.quantile([above[draw].sum() / below[draw].sum() for draw in draws], [0.025, 0.975])
    return Estimate(float(above.sum() / below.sum()), float(min(least, low)), float(max(most, high)))
