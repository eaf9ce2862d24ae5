"""What a bundle says about its networks. Each part is written by one training command."""

import math
from typing import Annotated, Final, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, NonNegativeInt, PositiveInt, field_validator

from pipesight_services.inference.calibration import UNCALIBRATED
from pipesight_services.inference.choices import Sensitivity

FORMAT_VERSION: Final = 1
INT8_SUFFIX = ".int8.onnx"
"""Of a faster copy of a network, which a part may hold beside it."""

_LONGEST_SIDE = 2048
_Side = Annotated[int, Field(gt=0, le=_LONGEST_SIDE)]
Size = tuple[_Side, _Side]
"""Width and height."""
_Threshold = Annotated[float, Field(gt=0, lt=1)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class DataSource(Strict):
    name: str
    terms: str


class Part(Strict):
    files: dict[str, str] = {}
    """The SHA-256 of each of this part's files, by name."""
    trained_on: list[DataSource] = []
    epochs: int = 0
    accuracy: dict[str, float] = {}
    measured_on: str = ""

    def networks(self) -> list[str]:
        graphs = (file for file in self.files if file.endswith(".onnx") and not file.endswith(INT8_SUFFIX))
        return [file.removesuffix(".onnx") for file in graphs]


class OperatingPoint(Strict):
    """A least confidence, and what it gave on the validation data."""

    confidence: float = Field(ge=0, le=1)
    precision: float
    recall: float


class Thresholded(Part):
    confidence: float
    calibration: tuple[Annotated[FiniteFloat, Field(gt=0)], FiniteFloat] = UNCALIBRATED
    """Slope and bias on the logit of a box's or an interval's score."""
    operating_points: dict[Sensitivity, OperatingPoint] = {}
    """Empty where there was no validation data."""

    def confidence_at(self, sensitivity: Sensitivity) -> float:
        point = self.operating_points.get(sensitivity)
        return point.confidence if point and sensitivity is not Sensitivity.NORMAL else self.confidence


class Normalisation(Strict):
    """Colour balance is applied before the graph; mean and deviation, on a 0 to 1 scale, inside it."""

    colour_balance: Literal["grey_world"] = "grey_world"
    mean: tuple[float, float, float] = (0.0, 0.0, 0.0)
    deviation: tuple[float, float, float] = (1.0, 1.0, 1.0)


class DetectorPart(Thresholded):
    labels: list[str] = Field(min_length=1)
    input_size: Size
    normalisation: Normalisation = Normalisation()
    backbone: str | None = None
    """The timm model that stands in for PDS-YOLO's own backbone."""
    changes: dict[str, bool]
    """Which of PDS-YOLO's changes to YOLOv8n are on."""
    confidence: float = Field(gt=0, le=1)
    """The least confidence of a box that is shown, and that can name a finding."""
    alert_confidence: float = Field(default=0.5, gt=0, le=1)
    """The least confidence at which boxes raise a live alert."""
    sweep_confidence: float = Field(default=0.75, gt=0, le=1)
    """The least confidence at which boxes alone make a finding, outside every interval."""

    def at(self, sensitivity: Sensitivity) -> "DetectorPart":
        """With that sensitivity's thresholds. The sweep's odds change by the same factor as a box's."""
        confidence = self.confidence_at(sensitivity)
        sure = self.sweep_confidence * confidence * (1 - self.confidence)
        unsure = (1 - self.sweep_confidence) * (1 - confidence) * self.confidence
        sweep = sure / (sure + unsure) if sure + unsure else self.sweep_confidence
        return self.model_copy(update={"confidence": confidence, "sweep_confidence": sweep})


class FeaturesPart(Part):
    labels: list[str] = Field(min_length=1)
    static_backbone: str
    dynamic_backbone: str
    input_size: Size
    normalisation: Normalisation
    llh_scale: float
    """What the LLH band, in grey levels, is multiplied by inside the dynamic graph."""


class LocalizerPart(Thresholded):
    features_id: str
    """The feature networks that it learned from. It means nothing on others."""
    architecture: dict[str, int | bool]
    window: int = Field(ge=8, le=4096)
    """The most steps that it reads at once, which is the most that it was trained on."""
    confidence: float = Field(ge=0, le=1)
    score_thresholds: tuple[_Threshold, ...] = Field(
        default=(0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7), min_length=1
    )
    foreground_thresholds: tuple[_Threshold, ...] = (0.5, 0.6, 0.7)
    flank_share: float = Field(default=0.25, ge=0, le=4)
    soft_nms_sigma: FiniteFloat = Field(default=0.3, gt=0)


class Probe(Strict):
    dtype: str = Field(pattern="^(uint8|float32)$")
    shape: tuple[PositiveInt, ...]

    @field_validator("shape")
    @classmethod
    def _fits_in_memory(cls, shape: tuple[int, ...]) -> tuple[int, ...]:
        if math.prod(shape) > 3 * _LONGEST_SIDE**2:
            raise ValueError("it is larger than any network's input")
        return shape


class BestBox(Strict):
    candidate: NonNegativeInt
    label: NonNegativeInt
    score: FiniteFloat
    corners: tuple[FiniteFloat, ...] = Field(min_length=4, max_length=4)


class SelfTest(Strict):
    """What one network gave for a built-in input. Shapes leave out the batch axis."""

    seed: int
    inputs: dict[str, Probe]
    shapes: dict[str, tuple[int, ...]]
    readings: dict[str, Annotated[str, Field(pattern=r"^(-?\d+(\.\d+)?(e[-+]\d+)?( |$))+$")]]
    """Samples of the outputs, as numbers with spaces between."""
    best_box: BestBox | None = None


class Manifest(Strict):
    format_version: Literal[1] = FORMAT_VERSION
    name: str
    detector: DetectorPart | None = None
    features: FeaturesPart | None = None
    localizer: LocalizerPart | None = None
    self_tests: dict[str, SelfTest] = {}
    """By network. They are recorded whenever a bundle is written."""

    def parts(self) -> dict[str, Part]:
        named = {"detector": self.detector, "features": self.features, "localizer": self.localizer}
        return {name: part for name, part in named.items() if part is not None}

    def networks(self) -> list[str]:
        return [network for part in self.parts().values() for network in part.networks()]
