"""Which stretches of a video were not seen, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise


class GapReason(str, Enum):
    """Where gaps overlap the later member wins: a lost picture explains more than the last one's look."""

    TOO_FAST = "too_fast"
    FROZEN = "frozen"
    NOT_PIPE = "not_pipe"
    BLACK = "black"
    WASHED_OUT = "washed_out"
    BLURRED = "blurred"
    NO_SIGNAL = "no_signal"
    MISSING = "missing"
    UNDECODABLE = "undecodable"
    TRUNCATED = "truncated"


@dataclass(frozen=True)
class Gap:
    """The half-open range [start, end), in seconds from the first frame."""

    start: float
    end: float
    reason: GapReason


@dataclass(frozen=True)
class Coverage:
    seen_fraction: float
    gaps: tuple[Gap, ...]


def measure_coverage(duration: float, gaps: Iterable[Gap]) -> Coverage:
    """Clips gaps to the video and returns them sorted and disjoint. A video of no length was not seen."""
    changes: defaultdict[float, Counter[GapReason]] = defaultdict(Counter)
    for gap in gaps:
        start, end = max(gap.start, 0.0), min(gap.end, duration)
        if start < end:
            changes[start][gap.reason] += 1
            changes[end][gap.reason] -= 1

    merged: list[Gap] = []
    open_gaps: Counter[GapReason] = Counter()
    seen = 0.0
    for start, end in pairwise(sorted({0.0, duration, *changes})):
        open_gaps.update(changes[start])
        reason = next((reason for reason in reversed(GapReason) if open_gaps[reason]), None)
        if reason is None:
            seen += end - start
        elif merged and (merged[-1].end, merged[-1].reason) == (start, reason):
            merged[-1] = Gap(merged[-1].start, end, reason)
        else:
            merged.append(Gap(start, end, reason))
    return Coverage(min(seen / duration, 1.0) if duration > 0 else 0.0, tuple(merged))
