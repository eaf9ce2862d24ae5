"""Takes stock of a survey's segments: what is really on the disk decides what is a hole."""

from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from pipesight_services.edge.segments import read_segment
from pipesight_services.edge.spool import Survey

Hole = tuple[float, float]

_LEAST_LEAP = 0.2  # Cameras that stamp frames by the wall clock are off by less.
_LEAP_IN_STEPS = 2.5


@dataclass
class Stock:
    holes: list[Hole]
    formats: set[tuple[int, int, str, bytes | None]] = field(default_factory=set)
    """Width, height, codec and its parameters."""
    period: float = 1.0
    frames: int = 0
    damaged: bool = False


def take_stock(survey: Survey) -> Stock:
    stock = Stock(list(survey.manifest.holes))
    keys: list[float] = []
    leaps: list[Hole] = []
    times: list[float] = []
    for index, segment in enumerate(survey.manifest.segments):
        times, count = times[-1:], 0
        for coded in read_segment(survey.segment_path(index)):
            if not count:
                codec = coded.stream.codec_context
                stock.formats.add((codec.width, codec.height, codec.name, codec.extradata))
                stock.period = min(stock.period, coded.duration or 1.0)
            if coded.key:
                keys.append(coded.time)
            times.append(coded.time)
            count += 1
        stock.frames += count
        if count != segment.frames:
            stock.damaged = True
            stock.holes.append((segment.start, segment.end or segment.start))
        times.sort()
        if survey.manifest.live:  # A file's recorder may drop frames on purpose, and its reader judges that.
            leaps += find_leaps(times)
    # The frames after a leap lean on those that were lost.
    keys = [*sorted(keys), max(times, default=0.0) + stock.period]
    stock.holes += [(start, keys[min(bisect_left(keys, end), len(keys) - 1)]) for start, end in leaps]
    return stock


def find_leaps(times: list[float]) -> list[Hole]:
    """Where a camera's frames, in order of time, are much further apart than usual."""
    if len(times) < 2:
        return []
    step = median(later - earlier for earlier, later in pairwise(times))
    least = max(_LEAP_IN_STEPS * step, _LEAST_LEAP)
    return [(earlier + step, later) for earlier, later in pairwise(times) if later - earlier > least]
