"""How a user can ask for networks to be run. Imports nothing, so that `--help` can list the choices."""

from enum import Enum


class BackendName(str, Enum):
    AUTO = "auto"
    OPENVINO = "openvino"
    ONNXRUNTIME = "onnxruntime"
    TENSORRT = "tensorrt"


class Stage(str, Enum):
    FEATURES = "features"
    LOCALIZER = "localizer"
    DETECTOR = "detector"


class Sensitivity(str, Enum):
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"


class Precision(str, Enum):
    FASTEST = "fastest"
    FLOAT32 = "float32"
