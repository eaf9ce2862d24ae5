"""One table of all the pipes of a run, worst first."""

import math
from collections import Counter

from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.survey import notes
from pipesight_services.survey.condition import worst_first_score
from pipesight_services.survey.lengths import MOST_UNSEEN, convert, travel
from pipesight_services.survey.observations import kept
from pipesight_services.survey.spreadsheet import Cells, write_csv
from pipesight_services.survey.unseen import unseen_stretches

TABLE_NAME = "all-pipes.csv"
_COLUMNS = (
    *("rank", "pipe", "result", "survey", "defects", "unconfirmed", "observations", "seen_percent", "gaps"),
    *("surveyed_m", "length_m", "pacp_quick_rating", "pacp_rating", "pacp_ungraded"),
    *("cjj181_repair_index", "cjj181_maintenance_index", "cjj181_ungraded"),
    *("upstream_manhole", "downstream_manhole", "video", "folder", "remarks"),
)


class AllPipes:
    """Keeps a row of each inspection, and not the inspection."""

    def __init__(self) -> None:
        self._rows: list[tuple[float, Cells]] = []

    def add(self, inspection: Inspection) -> None:
        row = {
            "pipe": notes.pipe_name(inspection),
            "length_m": inspection.pipe.length_m or None,
            "upstream_manhole": inspection.pipe.upstream_manhole,
            "downstream_manhole": inspection.pipe.downstream_manhole,
            "video": inspection.source,
            "folder": inspection.folder,
            **(_result(inspection) if inspection.HasField("video") else _no_result(inspection)),
        }
        self._rows.append((worst_first_score(inspection), row))

    def csv(self) -> bytes:
        ranked = sorted(self._rows, key=lambda scored: -scored[0])
        return write_csv(_COLUMNS, ({"rank": rank, **row} for rank, (_, row) in enumerate(ranked, start=1)))


def _no_result(inspection: Inspection) -> Cells:
    return {"result": "NOT INSPECTED", "seen_percent": 0, "remarks": f"No result: {inspection.error}"}


def _result(survey: Inspection) -> Cells:
    condition, gaps = survey.condition, unseen_stretches(survey)
    pacp, cjj = condition.pacp, condition.cjj
    labels = Counter(one.label for one in kept(survey.observations))
    rated = pacp.HasField("overall")
    return {
        "result": _in_words(survey, bool(gaps)),
        "survey": "provisional" if condition.provisional else "signed off",
        "defects": condition.defect_count or (0 if condition.unseen_fraction < 1 else None),
        "unconfirmed": condition.pending_count,
        "observations": ", ".join(f"{count} {label}" for label, count in labels.most_common()),
        "seen_percent": min(math.floor(round(100 - 100 * condition.unseen_fraction, 6)), 99 if gaps else 100),
        "gaps": len(gaps),
        "surveyed_m": convert(travel(survey)),
        # Bare, Excel would read 0000 as 0 and 5E12 as five trillion.
        "pacp_quick_rating": f"QR {pacp.overall.quick}" if rated else None,
        "pacp_rating": pacp.overall.rating if rated else None,
        "pacp_ungraded": pacp.ungraded_count,
        "cjj181_repair_index": cjj.structural.index if cjj.structural.HasField("index") else None,
        "cjj181_maintenance_index": cjj.functional.index if cjj.functional.HasField("index") else None,
        "cjj181_ungraded": cjj.ungraded_count,
        "remarks": " ".join(notes.survey_notes(survey)[1:]),
    }


def _in_words(survey: Inspection, has_gaps: bool) -> str:
    unseen = survey.condition.unseen_fraction
    if unseen >= 1 and not survey.condition.defect_count:
        return "NOT INSPECTED"
    found = "defects found" if survey.condition.defect_count else "no defect found"
    if unseen > MOST_UNSEEN:
        return f"{'MOSTLY' if unseen > 0.5 else 'PARTLY'} NOT SEEN; {found} in the rest"
    return f"{found}; has gaps" if has_gaps else found
