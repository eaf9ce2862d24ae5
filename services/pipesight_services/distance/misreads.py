"""Rejects misreads over time: a camera cannot leap away and come back."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from pipesight_services.distance.request import Unit

_TOP_SPEED = 4.0
"""In the counter's units a second, which may be feet: a cable drum at full speed."""
_LEAP_COST = 2.5
"""In pictures that agree. Fewer than this cannot establish a reset."""
_ZEROING_COST = 1.25
"""Most resets are to zero, and two pictures establish that."""
_LINKS = 12
_SPIKE = 0.45
_SPIKE_SECONDS = 12.0


@dataclass(frozen=True, eq=False)
class Opinion:
    """One look by the recogniser, which all pictures with the same pixels share."""

    value: float
    unit: Unit | None = None


Reading = tuple[float, Opinion]
"""With its time."""


def within_reach(change: float, seconds: float) -> bool:
    return abs(change) <= _TOP_SPEED * max(abs(seconds), 1.0)


def without_misreads(readings: Sequence[Reading]) -> list[Reading]:
    """`readings` are in order of time."""
    return _without_spikes(_without_excursions(_likeliest_chain(_holds(readings))))


def _holds(readings: Sequence[Reading]) -> list[list[Reading]]:
    return [list(hold) for _, hold in groupby(readings, key=lambda reading: reading[1].value)]


def _change(earlier: list[Reading], later: list[Reading]) -> tuple[float, float]:
    return later[0][1].value - earlier[-1][1].value, later[0][0] - earlier[-1][0]


def _leaps(earlier: list[Reading], later: list[Reading]) -> bool:
    change, seconds = _change(earlier, later)
    # Time without a reading must not make a wrong leading digit look like travel.
    return not within_reach(change, min(seconds, 1 + seconds / 4))


def _likeliest_chain(holds: list[list[Reading]]) -> list[list[Reading]]:
    """The chain with the most support and the fewest leaps."""
    scores: list[float] = []
    links: list[int | None] = []
    best = 0
    for index, hold in enumerate(holds):
        options: list[tuple[float, int | None]] = [(0.0, None)]
        cost = _LEAP_COST if hold[0][1].value else _ZEROING_COST
        for earlier in (*range(max(index - _LINKS, 0), index), *[best][:index]):
            options.append((scores[earlier] - cost * _leaps(holds[earlier], hold), earlier))
        score, link = max(options, key=lambda option: option[0])
        looks = len({opinion for _, opinion in hold})
        scores.append(score + looks + min(0.5 * (len(hold) - looks), _LEAP_COST))
        links.append(link)
        best = index if scores[index] > scores[best] else best
    chain: list[list[Reading]] = []
    at: int | None = best if holds else None
    while at is not None:
        chain.append(holds[at])
        at = links[at]
    return chain[::-1]


def _without_excursions(holds: list[list[Reading]]) -> list[Reading]:
    """A leap that a later one undoes is one digit, misread for as long as it showed."""
    kept: list[list[Reading]] = holds[:1]
    leaps: list[tuple[int, float]] = []
    for earlier, later in pairwise(holds):
        if _leaps(earlier, later):
            change = _change(earlier, later)[0]
            if leaps and abs(change + leaps[-1][1]) < 0.25 * abs(change):
                del kept[leaps.pop()[0] :]
            else:
                leaps.append((len(kept), change))
        kept.append(later)
    return [reading for hold in kept for reading in hold]


def _without_spikes(readings: list[Reading]) -> list[Reading]:
    """A wrong last whole digit is within reach, but goes out and back more abruptly than a camera turns."""
    holds = _holds(readings)
    spikes = set()
    for index in range(1, len(holds) - 1):
        before, hold, after = holds[index - 1 : index + 2]
        out, back = _change(before, hold)[0], _change(hold, after)[0]
        brief = after[0][0] - before[-1][0] <= _SPIKE_SECONDS
        run_up = _change(holds[index - 2], before)[0] / out if index > 1 else 0.0
        if brief and out * back < 0 and min(abs(out), abs(back)) > _SPIKE and run_up < 0.5:
            spikes.add(index)
    return [reading for index, hold in enumerate(holds) if index not in spikes for reading in hold]
