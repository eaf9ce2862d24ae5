"""What `pipesight analyze` does with each video, wherever the work is done."""

import hashlib
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Protocol

from pipesight.folder import folder_name, write_files
from pipesight.hashing import describe_file
from pipesight.names import shown
from pipesight.receipt import finished_result, write_receipt
from pipesight.v1 import inspection_pb2
from pipesight.v1.inspection_pb2 import Inspection, Upload
from pipesight.wording import UNIT_NAMES
from pipesight_cli.analyze_queue import Report
from pipesight_cli.terminal import say
from pipesight_services.inference.choices import Sensitivity
from pipesight_services.survey.formats import FILES
from pipesight_services.video.files import require_content


class Analyzes(Protocol):
    def settings(self, stated: Inspection) -> dict[str, str]: ...

    def analyze(self, video: Path, out: Path, progress: Report, stated: Inspection) -> Inspection: ...

    def refresh(self, finished: Inspection, stated: Inspection, folder: Path) -> Inspection | None: ...

    def export(self, inspection: Inspection, format: str, folder: Path) -> dict[str, bytes]: ...


@dataclass(frozen=True)
class Batch:
    analyzer: Analyzes
    out: Path
    formats: Sequence[str]
    again: bool
    sensitivity: Sensitivity
    _turns: dict[Path, threading.Lock] = field(default_factory=dict)

    def run(self, video: Path, stated: Inspection, progress: Report) -> Inspection:
        require_content(video)
        folder = self.out / folder_name(video)
        # A video may be named twice. A new one is hashed while it is analysed.
        with self._turns.setdefault(folder, threading.Lock()), ThreadPoolExecutor(1) as hasher:
            return self._run(video, stated, progress, folder, hasher.submit(describe_file, video))

    def _run(
        self, video: Path, stated: Inspection, progress: Report, folder: Path, content: Future[Upload]
    ) -> Inspection:
        stated.sensitivity = inspection_pb2.Sensitivity.Value(f"SENSITIVITY_{self.sensitivity.name}")
        made_from = partial(self._made_from, content, stated)
        # An export from an earlier run must not go on telling another story than the result beside it.
        formats = [
            name for name, files in FILES.items() if name in self.formats or (folder / files[0]).exists()
        ]
        finished = None if self.again or not folder.exists() else finished_result(folder, made_from())
        if finished and (inspection := self.analyzer.refresh(finished, stated, folder)):
            say(f"{video}: done already, and not analysed again")
        else:
            inspection = self.analyzer.analyze(video, self.out, progress, stated)
            if inspection.HasField("error"):
                return inspection
            formats = [name for name in formats if name != "html"]  # The report came with the result.
        write_receipt(folder, inspection, made_from())
        for name in formats:
            write_files(folder, self.analyzer.export(inspection, name, folder))
        inspection.folder = shown(folder)
        return inspection

    def _made_from(self, content: Future[Upload], stated: Inspection) -> dict[str, str]:
        table = Inspection(distance_table=stated.distance_table).SerializeToString(deterministic=True)
        return {
            "video_sha256": content.result().sha256,
            "sensitivity": self.sensitivity.value,
            "distance_unit": UNIT_NAMES.get(stated.distance_unit, ""),
            "distance_table_sha256": hashlib.sha256(table).hexdigest() if table else "",
            **self.analyzer.settings(stated),
        }
