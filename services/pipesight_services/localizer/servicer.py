"""The localizer stage as a gRPC service."""

from collections.abc import Iterator

import grpc
import numpy as np

from pipesight.v1 import localizer_pb2_grpc
from pipesight.v1.localizer_pb2 import LocateIntervalsRequest, LocateIntervalsResponse
from pipesight_services.features.extractor import LocalFeatureExtractor
from pipesight_services.features.messages import rows_of
from pipesight_services.features.rows import FeatureRows
from pipesight_services.inference.backend import Backend, open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName
from pipesight_services.localizer.localizer import LocalLocalizer
from pipesight_services.localizer.messages import MAX_REQUEST_ROWS, stretch_message
from pipesight_services.model_services.admission import Admission, check_count
from pipesight_services.model_services.streams import answer_each


class LocalizerServicer(localizer_pb2_grpc.LocalizerServiceServicer):
    name = "pipesight.v1.LocalizerService"

    def __init__(self, bundle: Bundle, backend: Backend, max_calls: int) -> None:
        self._localizer = LocalLocalizer(bundle.localizer, backend)
        self._admission = Admission(bundle.localizer, max_calls)
        self._example = _example_rows(bundle)

    def add_to(self, server: grpc.Server) -> None:
        localizer_pb2_grpc.add_LocalizerServiceServicer_to_server(self, server)

    def LocateIntervals(
        self, request_iterator: Iterator[LocateIntervalsRequest], context: grpc.ServicerContext
    ) -> Iterator[LocateIntervalsResponse]:
        with self._admission.place():
            for stretches in answer_each(
                map(self._chunks, request_iterator), self._localizer.locate, context
            ):
                yield LocateIntervalsResponse(stretches=map(stretch_message, stretches))

    def _chunks(self, request: LocateIntervalsRequest) -> list[FeatureRows]:
        self._admission.check_models(request.models_id)
        rows = rows_of(request.rows, like=self._example)
        check_count("rows", len(rows), MAX_REQUEST_ROWS)
        return [rows] if len(rows) else []


def _example_rows(bundle: Bundle) -> FeatureRows:
    """Only the feature networks know how wide their rows are, so they describe one blank picture."""
    extractor = LocalFeatureExtractor(bundle.features, open_backend(bundle, BackendName.ONNXRUNTIME))
    return next(extractor.extract([np.zeros((*bundle.features.input_size[::-1], 3), np.uint8)]))
