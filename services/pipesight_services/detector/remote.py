"""The detector stage in another process."""

from collections.abc import Sequence
from pathlib import Path

from pipesight.v1.detector_pb2 import DetectBoxesRequest
from pipesight.v1.detector_pb2_grpc import DetectorServiceStub
from pipesight_services.arrays import Image
from pipesight_services.batching import batched
from pipesight_services.detector.boxes import Boxes
from pipesight_services.detector.messages import MAX_REQUEST_PICTURES, boxes_of
from pipesight_services.inference.manifest import DetectorPart
from pipesight_services.model_services.agreement import models_id
from pipesight_services.model_services.connection import Connection
from pipesight_services.model_services.tensors import picture_message


class RemoteDetector:
    def __init__(
        self, part: DetectorPart, address: str, secret: str | None, ca_file: Path | None = None
    ) -> None:
        self._size, self._models_id = part.input_size, models_id(part)
        self.connection = Connection("detector", address, secret, ca_file)
        self._method = DetectorServiceStub(self.connection.channel).DetectBoxes

    def detect(self, images: Sequence[Image], confidence: float) -> list[Boxes]:
        found: list[Boxes] = []
        for batch in batched(images, MAX_REQUEST_PICTURES):
            pictures = (picture_message(image, self._size) for image in batch)
            request = DetectBoxesRequest(models_id=self._models_id, pictures=pictures, confidence=confidence)
            found.extend(map(boxes_of, self.connection.call(self._method, request).pictures))
        return found
