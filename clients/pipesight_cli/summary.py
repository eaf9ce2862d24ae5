"""An inspection, for a person at a terminal."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pipesight_cli.terminal import plain, print_table
from pipesight_services.survey.formats import FILES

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
    from pipesight.wording import clock, hours, place, seconds
    from pipesight_services.survey.notes import standing, verdict
    from pipesight_services.survey.observations import is_pending, kept
    from pipesight_services.survey.unseen import unseen_stretches

    footage = ", simulated footage" if inspection.video.simulated else ""
    print(f"{plain(inspection.source)} ({clock(inspection.video.duration)}{footage})")
    print(plain(f"  {verdict(inspection)} {standing(inspection)}"))
    rows = []
    for one in kept(inspection.observations):
        confidence = f"{inspection.findings[one.finding].confidence:.2f}" if one.HasField("finding") else ""
        cells = [one.id, f"{clock(one.start)} to {clock(one.end)}", place(one), hours(one.clock), one.label]
        rows.append((seconds(one.start), [*cells, confidence if is_pending(one) else "confirmed"]))
    for stretch in unseen_stretches(inspection):
        cells = ["-", stretch.when, place(stretch.gap), "", f"not seen: {stretch.why}", ""]
        rows.append((seconds(stretch.gap.start if stretch.when else inspection.video.duration), cells))
    if rows:
        rows.sort(key=lambda row: row[0])
        print_table(["#", "Video", "Distance", "Clock", "What", "Confidence"], [cells for _, cells in rows])
    bundle = inspection.bundle
    blind = f" does not look for {', '.join(bundle.not_looked_for)}" if bundle.not_looked_for else ""
    print(plain(f"  Bundle {bundle.name} ({bundle.id}){blind}."))
    if inspection.folder:
        print(plain(f"  Report: {Path(inspection.folder, REPORT_NAME)}"))
        exports = [files[0] for files in FILES.values() if Path(inspection.folder, files[0]).exists()]
        if beside := [name for name in exports if name != REPORT_NAME]:
            print(f"  Beside it, with notes on what is missing: {', '.join(beside)}")
