"""Renders an analysis into its result folder."""

from pathlib import Path

from pipesight.folder import write_folder
from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.inspection.result import Analysis
from pipesight_services.survey.condition import complete
from pipesight_services.survey.export import export
from pipesight_services.survey.observations import draft_observations
from pipesight_services.survey.tables import CodeTables


def write_result(
    folder: Path, inspection: Inspection, analysis: Analysis, tables: CodeTables | None = None
) -> None:
    """A message that is no survey yet first gets its observations and its condition."""
    tables = tables or CodeTables.load()
    if not inspection.observations:
        inspection.observations.extend(draft_observations(inspection, tables))
        complete(inspection, tables)
    pairs = zip(inspection.findings, analysis.findings, strict=True)
    files = {message.key_frame: finding.best.key_frame for message, finding in pairs}
    files |= export(inspection, "html", files.__getitem__, tables)
    write_folder(folder, inspection, lambda path: [files[path]])
