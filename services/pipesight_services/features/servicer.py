"""The features stage as a gRPC service."""

from collections.abc import Iterable, Iterator

import grpc

from pipesight.v1 import features_pb2_grpc
from pipesight.v1.features_pb2 import ExtractFeaturesRequest, ExtractFeaturesResponse
from pipesight_services.arrays import Image
from pipesight_services.errors import RequestError
from pipesight_services.features.extractor import LocalFeatureExtractor
from pipesight_services.features.messages import rows_message
from pipesight_services.inference.backend import Backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.model_services.admission import Admission, check_count
from pipesight_services.model_services.streams import answer_each
from pipesight_services.model_services.tensors import picture_of

MAX_REQUEST_STEPS = 64


class FeaturesServicer(features_pb2_grpc.FeaturesServiceServicer):
    name = "pipesight.v1.FeaturesService"

    def __init__(self, bundle: Bundle, backend: Backend, max_calls: int) -> None:
        self._size = bundle.features.input_size
        self._extractor = LocalFeatureExtractor(bundle.features, backend)
        self._admission = Admission(bundle.features, max_calls)

    def add_to(self, server: grpc.Server) -> None:
        features_pb2_grpc.add_FeaturesServiceServicer_to_server(self, server)

    def ExtractFeatures(
        self, request_iterator: Iterator[ExtractFeaturesRequest], context: grpc.ServicerContext
    ) -> Iterator[ExtractFeaturesResponse]:
        with self._admission.place():
            for chunks in answer_each(self._images(request_iterator), self._extractor.extract, context):
                yield ExtractFeaturesResponse(chunks=map(rows_message, chunks))

    def _images(self, requests: Iterable[ExtractFeaturesRequest]) -> Iterator[list[Image]]:
        held = None
        for request in requests:
            self._admission.check_models(request.models_id)
            check_count("steps", len(request.steps), MAX_REQUEST_STEPS)
            images = []
            for step in request.steps:
                if step.HasField("picture"):
                    held = picture_of(step.picture, "picture", self._size)
                if held is None:
                    raise RequestError("the first step of a video must have a picture")
                images.append(held)
            yield images
