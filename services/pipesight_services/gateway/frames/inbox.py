"""Reads one stream's requests as fast as they come, and keeps only the newest frame."""

import threading
from collections.abc import Callable, Iterator

from pipesight.v1.frame_stream_pb2 import Frame, StreamConfig, StreamFramesRequest
from pipesight_services.errors import RequestError
from pipesight_services.newest import Newest


class Inbox:
    def __init__(self, requests: Iterator[StreamFramesRequest], on_drop: Callable[[], object]) -> None:
        self.config: Newest[StreamConfig] = Newest()
        self.frames: Newest[Frame] = Newest()
        self._failure: Exception | None = None
        threading.Thread(target=self._read, args=(requests, on_drop), name="inbox", daemon=True).start()

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def _read(self, requests: Iterator[StreamFramesRequest], on_drop: Callable[[], object]) -> None:
        try:
            if (first := next(requests, None)) is None or not first.HasField("config"):
                raise RequestError("the first message must be config")
            self.config.put(first.config)
            latest = -1
            for request in requests:
                if not request.HasField("frame"):
                    raise RequestError("every message after the first must be a frame")
                if request.frame.sequence <= latest:
                    raise RequestError(
                        f"frame.sequence must rise, but {request.frame.sequence} follows {latest}"
                    )
                latest = request.frame.sequence
                if self.frames.put(request.frame):
                    on_drop()
        except Exception as error:
            self._failure = error
        finally:
            self.config.close()
            self.frames.close()
