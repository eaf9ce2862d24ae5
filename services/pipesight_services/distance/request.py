"""What a caller says about a video's distances."""

from dataclasses import dataclass
from enum import Enum


class Unit(Enum):
    """Each value is the unit's length in metres."""

    METERS = 1.0
    FEET = 0.3048


@dataclass(frozen=True)
class DistanceRequest:
    unit: Unit | None = None
    """Of the table, or of a counter that shows none."""
    table: tuple[tuple[float, float], ...] = ()
    """Seconds and distances, in order of time. With a table the counter is not read."""
    read_counter: bool = True


FROM_THE_PICTURE = DistanceRequest()
