"""Renders an analysis into its result folder."""

from collections.abc import Iterable
from pathlib import Path

from pipesight.folder import REPORT_NAME, write_folder
from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.inspection.report import render_report
from pipesight_services.inspection.result import Analysis


def write_result(folder: Path, inspection: Inspection, analysis: Analysis) -> None:
    key_frames = [finding.best.key_frame for finding in analysis.findings]
    by_path = dict(zip((finding.key_frame for finding in inspection.findings), key_frames, strict=True))

    def content(path: str) -> Iterable[bytes]:
        if path == REPORT_NAME:
            return (piece.encode() for piece in render_report(inspection, key_frames))
        return [by_path[path]]

    write_folder(folder, inspection, content)
