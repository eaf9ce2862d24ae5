"""What a video is, apart from its pictures."""

from dataclasses import dataclass

SIMULATED_TAG = "Pipesight simulated survey"
"""The container's `comment` tag in footage that the simulator rendered."""
HOLES_TAG = "PIPESIGHT_HOLES"
"""The container's tag in which a recorder lists what it lost: {"version": 1, "holes": [[start, end]]}."""


@dataclass(frozen=True)
class VideoInfo:
    """Width and height are as displayed: square pixels, turned upright. The duration is in seconds."""

    duration: float
    width: int
    height: int
    codec: str
    frame_rate: float
    interlaced: bool
    simulated: bool
