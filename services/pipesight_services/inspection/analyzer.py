"""Videos in, result folders out, in this process."""

from pathlib import Path

from pipesight.folder import folder_name
from pipesight.names import shown
from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.converters import bundle_message, inspection_message
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.inspection.folder import write_result
from pipesight_services.inspection.pipeline import Pipeline, Progress


class Analyzer:
    """Loads the networks once, for any number of videos."""

    def __init__(
        self,
        bundle: Path | None = None,
        backend: BackendName = BackendName.AUTO,
        precision: Precision = Precision.FASTEST,
    ) -> None:
        opened = Bundle.open(bundle)
        self._bundle = bundle_message(opened)
        self._pipeline = Pipeline.local(opened, open_backend(opened, backend, precision))

    def analyze(self, video: Path, out: Path, progress: Progress = lambda done, total: None) -> Inspection:
        """Writes the video's folder under `out`. Raises InputError if the video gives no picture."""
        out.mkdir(parents=True, exist_ok=True)
        analysis = self._pipeline.analyze(video, progress)
        folder = out / folder_name(video)
        inspection = inspection_message(video, analysis, self._bundle)
        write_result(folder, inspection, analysis)
        inspection.folder = shown(folder)  # Not stored: the folder may be moved.
        return inspection
