"""What a caller chooses about a simulation. Everything else is drawn from the seed."""

import math
from dataclasses import dataclass
from pathlib import Path

from pipesight_services.errors import InputError

LABELS = (
    "deformation",
    "obstacle",
    "rupture",
    "disconnect",
    "misalignment",
    "deposition",
    "intrusion",
    "lateral",
)
"""The defect classes, in the order of the YOLO class ids."""
MATERIALS = ("clay", "concrete", "pvc", "corrugated", "brick", "iron")
SCENES = ("title-card", "street", "shaft", "reset", "freeze", "frozen-camera", "dash", "wait", "pull-back")


@dataclass(frozen=True)
class SurveySettings:
    duration: float = 120.0
    """Seconds, approximately: the operator finishes what has been started."""
    width: int = 720
    height: int = 480
    fps: float = 30.0
    bit_rate: int | None = None
    """Bits a second. None encodes at a constant quality."""
    textures: Path | None = None
    """A folder of real stills to unwrap onto the wall. None keeps the wall procedural."""
    defect_count: int | None = None
    """0 gives a clean pipe."""
    labels: tuple[str, ...] | None = None
    """Exactly these defects, in this order; with `defect_count`, the list repeats to that count."""
    material: str | None = None
    """One of MATERIALS. None leaves it to the seed."""
    scenes: tuple[str, ...] = ()
    """Any of SCENES. They may add to the duration."""
    fonts: tuple[Path, ...] | None = None
    """Font files for a varied overlay; empty for Pillow's own font. None draws the plain overlay."""
    rough: bool = False
    """Adds faint defects, untidy driving, a weathered pipe and a worn camera."""
    stutter: bool = False
    """Drops frames, as a poor link does, so that those left are up to 6 s apart."""

    def __post_init__(self) -> None:
        if not 5 <= self.duration <= 3600:
            raise InputError(f"duration must be from 5 to 3600 seconds, not {self.duration}")
        if any(side % 2 or not 64 <= side <= 4096 for side in (self.width, self.height)):
            raise InputError(
                f"width and height must be even and from 64 to 4096, not {self.width}x{self.height}"
            )
        if not 0.1 <= self.fps <= 120:
            raise InputError(f"fps must be from 0.1 to 120, not {self.fps}")
        if self.bit_rate is not None and not 1000 <= self.bit_rate < math.inf:
            raise InputError(f"bit rate must be at least 1000 bits a second, not {self.bit_rate}")
        if self.textures is not None and not self.textures.is_dir():
            raise InputError(f"{self.textures}: the textures folder does not exist")
        if self.defect_count is not None and self.defect_count < 0:
            raise InputError(f"defect count must not be negative, not {self.defect_count}")
        if self.labels is not None and not self.labels:
            raise InputError("labels must not be empty; a clean pipe has a defect count of 0")
        if self.material not in (None, *MATERIALS):
            raise InputError(f"unknown material {self.material!r}; choose from {', '.join(MATERIALS)}")
        for scene in self.scenes:
            if scene not in SCENES:
                raise InputError(f"unknown scene {scene!r}; choose from {', '.join(SCENES)}")
        for label in self.labels or ():
            if label not in LABELS:
                raise InputError(f"unknown defect label {label!r}; choose from {', '.join(LABELS)}")
