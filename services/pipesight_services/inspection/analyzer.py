"""Videos in, result folders out, in this process."""

import threading
from dataclasses import replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

from pipesight.folder import folder_name, write_message
from pipesight.names import shown
from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.converters import bundle_message, distance_request, inspection_message, sensitivity_of
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.background import BackgroundBackend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.inspection.folder import write_result
from pipesight_services.inspection.pipeline import Pipeline
from pipesight_services.inspection.progress import Progress
from pipesight_services.survey.condition import complete
from pipesight_services.survey.export import Files, export
from pipesight_services.survey.tables import CodeTables
from pipesight_services.video.hardware import DecoderName


class Analyzer:
    """Loads the networks once, for any number of videos, and only if one needs them. Threads may share it."""

    def __init__(
        self,
        bundle: Path | None = None,
        backend: BackendName = BackendName.AUTO,
        precision: Precision = Precision.FASTEST,
        code_tables: Path | None = None,
        decoder: DecoderName = DecoderName.SOFTWARE,
    ) -> None:
        self._bundle = Bundle.open(bundle)
        self._backend, self._precision, self._decoder = backend, precision, decoder
        self._tables = CodeTables.load(code_tables)
        self._loading = threading.Lock()

    @cached_property
    def _networks(self) -> BackgroundBackend:
        return BackgroundBackend(partial(open_backend, self._bundle, self._backend, self._precision))

    @cached_property
    def _pipeline(self) -> Pipeline:
        return replace(Pipeline.local(self._bundle, self._networks), decoder=self._decoder)

    def settings(self, stated: Inspection) -> dict[str, str]:
        """What a result depends on, besides the video and its distances."""
        return {
            "pipesight": version("pipesight"),
            "bundle": self._bundle.id,
            "backend": self._backend.value,
            "precision": self._precision.value,
            "decoder": self._decoder.value,
        }

    def analyze(
        self,
        video: Path,
        out: Path,
        progress: Progress = lambda done, total: None,
        stated: Inspection | None = None,
    ) -> Inspection:
        """Writes the video's folder under `out`. Raises InputError if the video gives no picture.

        `stated` may give the pipe, the sensitivity, the distance unit and a distance table.
        """
        stated = stated or Inspection()
        out.mkdir(parents=True, exist_ok=True)
        with self._loading:
            pipeline = self._pipeline
        analysis = pipeline.analyze(video, progress, distance_request(stated), sensitivity_of(stated))
        self._networks.wait()  # A video may not need them all, but a damaged bundle gives no result.
        folder = out / folder_name(video)
        inspection = inspection_message(video, analysis, bundle_message(self._bundle))
        _state(inspection, stated)
        write_result(folder, inspection, analysis, self._tables)
        inspection.folder = shown(folder)  # Not stored: the folder may be moved.
        return inspection

    def refresh(self, finished: Inspection, stated: Inspection, folder: Path) -> Inspection:
        """Gives an earlier result today's pipe details and code tables."""
        finished.source = stated.source
        _state(finished, stated)
        complete(finished, self._tables)
        write_message(folder, finished)
        return finished

    def export(self, inspection: Inspection, format: str, folder: Path) -> Files:
        return export(inspection, format, lambda path: (folder / path).read_bytes(), self._tables)


def _state(inspection: Inspection, stated: Inspection) -> None:
    inspection.ClearField("pipe")
    if stated.HasField("pipe"):
        inspection.pipe.CopyFrom(stated.pipe)
    if stated.distance_unit:
        inspection.distance_unit = stated.distance_unit
    if stated.sensitivity:
        inspection.sensitivity = stated.sensitivity
