"""The detector stage as a gRPC service."""

import grpc

from pipesight.v1 import detector_pb2_grpc
from pipesight.v1.detector_pb2 import DetectBoxesRequest, DetectBoxesResponse
from pipesight_services.detector.detector import LocalDetector
from pipesight_services.detector.messages import MAX_REQUEST_PICTURES, boxes_message
from pipesight_services.errors import RequestError
from pipesight_services.inference.backend import Backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.model_services.admission import Admission, check_count, check_wanted
from pipesight_services.model_services.tensors import picture_of


class DetectorServicer(detector_pb2_grpc.DetectorServiceServicer):
    name = "pipesight.v1.DetectorService"

    def __init__(self, bundle: Bundle, backend: Backend, max_calls: int) -> None:
        self._size = bundle.detector.input_size
        self._detector = LocalDetector(bundle.detector, backend)
        self._admission = Admission(bundle.detector, max_calls)

    def add_to(self, server: grpc.Server) -> None:
        detector_pb2_grpc.add_DetectorServiceServicer_to_server(self, server)

    def DetectBoxes(self, request: DetectBoxesRequest, context: grpc.ServicerContext) -> DetectBoxesResponse:
        self._admission.check_models(request.models_id)
        check_count("pictures", len(request.pictures), MAX_REQUEST_PICTURES)
        if not 0 <= request.confidence <= 1:
            raise RequestError(f"confidence must be from 0 to 1, not {request.confidence}")
        images = [picture_of(picture, "pictures", self._size) for picture in request.pictures]
        with self._admission.place():
            check_wanted(context)
            found = self._detector.detect(images, request.confidence)
        return DetectBoxesResponse(pictures=map(boxes_message, found))
