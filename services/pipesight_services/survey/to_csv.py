"""A spreadsheet with a row for each observation, and for each stretch that was not seen."""

from pipesight import wording
from pipesight.v1.inspection_pb2 import Gap, Inspection
from pipesight.v1.place_pb2 import DistanceSource
from pipesight.v1.survey_pb2 import Observation
from pipesight_services.survey import notes
from pipesight_services.survey.export import Files, ReadKeyFrame
from pipesight_services.survey.formats import FILES
from pipesight_services.survey.grades import grade_of
from pipesight_services.survey.observations import candidates, chosen_code, is_defect, is_pending, kept
from pipesight_services.survey.spreadsheet import Cells, write_csv
from pipesight_services.survey.tables import CJJ, PACP, TABLE_NAMES, CodeTables
from pipesight_services.survey.unseen import unseen_stretches

_COLUMNS = (
    *("pipe", "id", "kind", "label", "status"),
    *("distance", "end_distance", "distance_unit", "distance_source"),
    *("clock_from", "clock_to", "time", "start_seconds", "end_seconds"),
    *(f"{name}_code" for name in TABLE_NAMES.values()),
    *("size", "size_unit", "pacp_grade", "cjj181_grade", "confidence", "remark", "key_frame"),
    *(f"{name}_suggestions" for name in TABLE_NAMES.values()),
    *("upstream_manhole", "downstream_manhole", "direction", "video", "survey"),
)


def render(survey: Inspection, read_key_frame: ReadKeyFrame, tables: CodeTables) -> Files:
    observations = kept(survey.observations)
    rows = [_observation(one, survey, tables) for one in observations]
    rows += [
        {"kind": "not seen", "label": stretch.why, "remark": str(stretch), **_where(stretch.gap)}
        for stretch in unseen_stretches(survey)
    ]
    rows.sort(key=lambda row: float(row.get("start_seconds", "inf") or 0))
    shared = {
        "pipe": notes.pipe_name(survey),
        "upstream_manhole": survey.pipe.upstream_manhole,
        "downstream_manhole": survey.pipe.downstream_manhole,
        "direction": notes.DIRECTIONS.get(survey.pipe.direction),
        "video": notes.video_name(survey),
        "survey": "provisional" if survey.condition.provisional else "signed off",
    }
    table, beside = FILES["csv"]
    return {
        table: write_csv(_COLUMNS, ({**shared, **row} for row in rows)),
        beside: notes.notes_file(survey, notes.survey_notes(survey)),
        **{one.key_frame: read_key_frame(one.key_frame) for one in observations if one.key_frame},
    }


def _observation(one: Observation, survey: Inspection, tables: CodeTables) -> Cells:
    row = {
        "id": one.id,
        "kind": "defect" if is_defect(one, tables) else "feature",
        "label": one.label,
        "status": "unconfirmed" if is_pending(one) else "confirmed",
        **_where(one),
        "clock_from": one.clock.from_hour or None,
        "clock_to": one.clock.to_hour or None,
        "size": one.size.value if one.size.unit else None,
        "size_unit": wording.SIZE_UNIT_NAMES.get(one.size.unit),
        "pacp_grade": grade_of(one, PACP, tables) or None,
        "cjj181_grade": grade_of(one, CJJ, tables) or None,
        "confidence": survey.findings[one.finding].confidence if one.HasField("finding") else None,
        "remark": one.remark,
        "key_frame": one.key_frame,
    }
    for standard, name in TABLE_NAMES.items():
        codes = [wording.code_name(code) for code in candidates(one, standard)]
        row[f"{name}_code"] = next(iter(codes), None)
        row[f"{name}_suggestions"] = None if chosen_code(one, standard) else " ".join(codes)
    return row


def _where(item: Observation | Gap) -> Cells:
    row: dict[str, str | float | None] = {}
    for field, distance in item.ListFields():
        if field.name.endswith("distance"):
            row[field.name.removeprefix("start_")] = distance.value
            row["distance_unit"] = wording.UNIT_NAMES.get(distance.unit, "unknown")
            source = DistanceSource.Name(distance.source).removeprefix("DISTANCE_SOURCE_").lower()
            row["distance_source"] = source if distance.source else None
    if isinstance(item, Observation) or item.HasField("end"):
        # With hours always, or Excel reads 1:05 as five past one.
        time = wording.clock(item.key_time if isinstance(item, Observation) else item.start)
        row["time"] = time if time.count(":") == 2 else f"0:{time:0>5}"
        row |= {"start_seconds": wording.seconds(item.start), "end_seconds": wording.seconds(item.end)}
    return row
