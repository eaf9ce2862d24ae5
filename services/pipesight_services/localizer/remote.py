"""The localizer stage in another process."""

from collections.abc import Generator, Iterable, Iterator
from pathlib import Path

from pipesight.v1.localizer_pb2 import LocateIntervalsRequest
from pipesight.v1.localizer_pb2_grpc import LocalizerServiceStub
from pipesight_services.features.messages import rows_message
from pipesight_services.features.rows import FeatureRows
from pipesight_services.inference.manifest import LocalizerPart
from pipesight_services.localizer.localizer import Stretch
from pipesight_services.localizer.messages import MAX_REQUEST_ROWS, stretch_of
from pipesight_services.model_services.agreement import models_id
from pipesight_services.model_services.connection import Connection


class RemoteLocalizer:
    def __init__(
        self, part: LocalizerPart, address: str, secret: str | None, ca_file: Path | None = None
    ) -> None:
        self._models_id = models_id(part)
        self.connection = Connection("localizer", address, secret, ca_file)
        self._method = LocalizerServiceStub(self.connection.channel).LocateIntervals

    def locate(self, chunks: Iterable[FeatureRows]) -> Iterator[Stretch]:
        # The localizer is quick, and every row sent ahead would keep one more frame in the spool.
        responses = self.connection.stream(self._method, self._requests(chunks), ahead=0)
        return (stretch_of(stretch) for response in responses for stretch in response.stretches)

    def _requests(self, chunks: Iterable[FeatureRows]) -> Generator[LocateIntervalsRequest, None, None]:
        for chunk in chunks:
            for start in range(0, len(chunk), MAX_REQUEST_ROWS):
                rows = rows_message(chunk[start : start + MAX_REQUEST_ROWS])
                yield LocateIntervalsRequest(models_id=self._models_id, rows=rows)
