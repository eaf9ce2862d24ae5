"""What an analysis finds. Times are seconds from the first frame."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

from pipesight_services.arrays import Floats
from pipesight_services.detector.boxes import Boxes
from pipesight_services.distance.track import DistanceTrack
from pipesight_services.distance.unseen import PipeCoverage
from pipesight_services.video.coverage import Coverage
from pipesight_services.video.info import VideoInfo

UNCLASSIFIED = "unclassified"
JOINT_LABELS = ("disconnect", "misalignment")


class Origin(Enum):
    LOCALIZER = "localizer"
    DETECTOR = "detector"


@dataclass(frozen=True, eq=False)
class Sighting:
    label: str
    confidence: float
    start: float
    end: float
    origin: Origin
    key_time: float
    key_frame: bytes
    """JPEG."""
    boxes: Boxes
    box: Floats | None = None
    """The best of them that has its label."""
    in_view: tuple[float, float] | None = None
    """The time round the key frame in which such boxes came without a break."""
    parts: tuple["Sighting", ...] = ()
    """The same, cut where the surroundings change, in case some of it was a manhole."""


@dataclass(frozen=True)
class Clock:
    """Hours from 1 to 12. A range runs clockwise, and 12 to 12 is the whole ring."""

    from_hour: int
    to_hour: int | None = None

    def hours(self) -> list[int]:
        count = 1 if self.to_hour is None else (self.to_hour - self.from_hour - 1) % 12 + 2
        return [(self.from_hour + hour) % 12 for hour in range(count)]

    def hours_from(self, other: "Clock") -> int:
        return min(abs((own - hour + 6) % 12 - 6) for own in self.hours() for hour in other.hours())


@dataclass(frozen=True)
class Finding:
    best: Sighting
    sightings: tuple[Sighting, ...]
    distance: float | None = None
    end_distance: float | None = None
    """Both in the values of the analysis's track."""
    clock: Clock | None = None

    def with_key_times(self, moved: Callable[[float], float]) -> "Finding":
        new = {one: replace(one, key_time=moved(one.key_time)) for one in (self.best, *self.sightings)}
        return replace(self, best=new[self.best], sightings=tuple(map(new.__getitem__, self.sightings)))


@dataclass(frozen=True)
class ScoreTrack:
    start: float
    end: float
    scores: tuple[float, ...]


@dataclass(frozen=True)
class Analysis:
    video: VideoInfo
    findings: list[Finding]
    coverage: Coverage
    score_tracks: list[ScoreTrack]
    distances: DistanceTrack
    pipe_coverage: PipeCoverage | None
    outside_pipe: list[tuple[float, float]]
