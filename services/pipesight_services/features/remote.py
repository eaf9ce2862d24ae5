"""The features stage in another process."""

from collections.abc import Generator, Iterable, Iterator
from pathlib import Path

from pipesight.v1.features_pb2 import ExtractFeaturesRequest, VideoStep
from pipesight.v1.features_pb2_grpc import FeaturesServiceStub
from pipesight_services.arrays import Image
from pipesight_services.batching import DEFAULT_BATCH_SIZE, batched
from pipesight_services.features.messages import rows_of
from pipesight_services.features.rows import FeatureRows
from pipesight_services.inference.manifest import FeaturesPart
from pipesight_services.model_services.agreement import models_id
from pipesight_services.model_services.connection import Connection
from pipesight_services.model_services.tensors import picture_message

REQUESTS_AHEAD = 4
"""Keeps the service busy while the caller decodes."""


class RemoteFeatureExtractor:
    def __init__(
        self, part: FeaturesPart, address: str, secret: str | None, ca_file: Path | None = None
    ) -> None:
        self._size, self._models_id = part.input_size, models_id(part)
        self.connection = Connection("features", address, secret, ca_file)
        self._method = FeaturesServiceStub(self.connection.channel).ExtractFeatures

    def extract(self, images: Iterable[Image]) -> Iterator[FeatureRows]:
        responses = self.connection.stream(self._method, self._requests(images), REQUESTS_AHEAD)
        return (rows_of(chunk) for response in responses for chunk in response.chunks)

    def _requests(self, images: Iterable[Image]) -> Generator[ExtractFeaturesRequest, None, None]:
        for steps in batched(self._steps(images), DEFAULT_BATCH_SIZE):
            yield ExtractFeaturesRequest(models_id=self._models_id, steps=steps)

    def _steps(self, images: Iterable[Image]) -> Iterator[VideoStep]:
        held = None
        for image in images:
            picture = picture_message(image, self._size)
            yield VideoStep() if picture == held else VideoStep(picture=picture)
            held = picture
