"""The detector stage."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from pipesight_services.arrays import Image
from pipesight_services.detector.boxes import Boxes
from pipesight_services.detector.decode import decode_boxes
from pipesight_services.inference.backend import Backend
from pipesight_services.inference.manifest import DetectorPart
from pipesight_services.inference.preprocess import prepare


class Detector(Protocol):
    def detect(self, images: Sequence[Image], confidence: float) -> list[Boxes]:
        """The boxes of at least `confidence` on each picture, best first."""


class LocalDetector:
    def __init__(self, part: DetectorPart, backend: Backend) -> None:
        self._part = part
        self._network = backend.load("detector")

    def detect(self, images: Sequence[Image], confidence: float) -> list[Boxes]:
        if not images:
            return []
        outputs = self._network.run({"images": np.stack([prepare(i, self._part.input_size) for i in images])})
        return [
            decode_boxes(corners, scores, confidence, self._part.calibration)
            for corners, scores in zip(outputs["corners"], outputs["scores"], strict=True)
        ]
