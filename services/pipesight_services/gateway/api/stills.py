"""The detector on one uploaded picture."""

import threading
from collections.abc import Callable

from pipesight.v1.detection_pb2 import StillResult
from pipesight.v1.inspection_service_pb2 import DetectStillRequest
from pipesight_services.converters import bundle_message, still_message
from pipesight_services.detector.detector import Detector
from pipesight_services.detector.stills import look_at_stills
from pipesight_services.errors import RequestError, SettingsError, TokenError
from pipesight_services.gateway.api.requests import MOST_SOURCE_LETTERS, checked_text
from pipesight_services.gateway.store.tokens import Token
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.preprocess import resize
from pipesight_services.runtime.slots import Slots
from pipesight_services.video.stills import decode_still

_MOST_WAITING = 24
_DECODED_AT_ONCE = 2  # The largest picture that is allowed takes about 550 MB.


class Stills:
    def __init__(self, bundle: Bundle, detector: Callable[[], Detector]) -> None:
        self._part = bundle.detector
        self.bundle = bundle_message(bundle)
        self._detector = detector
        self._waiting = Slots(_MOST_WAITING, "stills at once")
        self._decoding = threading.Semaphore(_DECODED_AT_ONCE)

    def detect(self, token: Token, request: DetectStillRequest) -> StillResult:
        source = checked_text("source", request.source, MOST_SOURCE_LETTERS)
        confidence = request.confidence if request.HasField("confidence") else self._part.confidence
        if not 0 <= confidence <= 1:
            raise RequestError("confidence must be from 0 to 1")
        with self._waiting.take():
            with self._decoding:
                picture = resize(decode_still(request.image), self._part.input_size)
            try:
                [still] = look_at_stills([picture], self._detector(), confidence)
            except TokenError as error:  # The server's secret is wrong, not the caller's token.
                raise SettingsError(str(error)) from error
        return still_message(source, still, self.bundle)
