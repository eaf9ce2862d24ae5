"""An inspection, for a person at a terminal."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pipesight_cli.terminal import plain, print_table

if TYPE_CHECKING:
    from pipesight.v1.inspection_pb2 import Inspection


def state_of(inspection: Inspection) -> str:
    from pipesight.v1.inspection_pb2 import InspectionState

    return InspectionState.Name(inspection.state).removeprefix("INSPECTION_STATE_").lower()


def print_summary(inspection: Inspection) -> None:
    if inspection.HasField("video"):
        _print_result(inspection)
    else:
        print(plain(inspection.source))
        print("  There is no result: this pipe has not been inspected.")
    if inspection.name:
        cause = inspection.error or inspection.progress.waiting_for
        print(plain(f"  {inspection.name}: {state_of(inspection)}{f' ({cause})' if cause else ''}"))
    print(flush=True)


def _print_result(inspection: Inspection) -> None:
    from pipesight.folder import REPORT_NAME
    from pipesight.wording import clock, gap_reason, seconds, verdict

    footage = ", simulated footage" if inspection.video.simulated else ""
    print(f"{plain(inspection.source)} ({clock(inspection.video.duration)}{footage})")
    print(f"  {verdict(inspection)}")
    rows = [
        (one.start, one.end, [str(number), one.label, f"{one.confidence:.2f}", str(len(one.detections))])
        for number, one in enumerate(inspection.findings, start=1)
    ]
    rows += [
        (gap.start, gap.end, ["-", f"not seen: {gap_reason(gap)}", "", ""])
        for gap in inspection.coverage.gaps
    ]
    if rows:
        rows.sort(key=lambda row: seconds(row[0]))
        table = [[cells[0], clock(start), clock(end), *cells[1:]] for start, end, cells in rows]
        print_table(["#", "From", "To", "What", "Confidence", "Boxes"], table)
    bundle = inspection.bundle
    blind = f" does not look for {', '.join(bundle.not_looked_for)}" if bundle.not_looked_for else ""
    print(plain(f"  Bundle {bundle.name} ({bundle.id}){blind}."))
    if inspection.folder:
        print(plain(f"  Report: {Path(inspection.folder, REPORT_NAME)}"))
