"""What an analysis finds. Times are seconds from the first frame."""

from dataclasses import dataclass
from enum import Enum

from pipesight_services.detector.boxes import Boxes
from pipesight_services.video.coverage import Coverage
from pipesight_services.video.info import VideoInfo

UNCLASSIFIED = "unclassified"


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


@dataclass(frozen=True)
class Finding:
    best: Sighting
    sightings: tuple[Sighting, ...]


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
