"""PACP's tables of inspections and conditions, as CSV."""

import re
from pathlib import PurePosixPath

from pipesight.v1 import survey_pb2
from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.place_pb2 import Distance, DistanceUnit
from pipesight.v1.survey_pb2 import Code, Observation
from pipesight_services.survey import notes
from pipesight_services.survey.export import Files, ReadKeyFrame
from pipesight_services.survey.formats import FILES
from pipesight_services.survey.lengths import FEET, METERS, convert, survey_unit, travel
from pipesight_services.survey.observations import size_in
from pipesight_services.survey.spreadsheet import Cells, write_csv
from pipesight_services.survey.stations import Conventions, Station, photos, stations
from pipesight_services.survey.tables import PACP, CodeTables

_CONDITIONS = (
    *("ConditionID", "InspectionID", "Distance", "Counter", "PACP_Code", "Continuous", "Value_1st_Dimension"),
    *("Value_2nd_Dimension", "Value_Percent", "Joint", "Clock_At_From", "Clock_To", "Remarks", "VCR_Time"),
)
_MEDIA = ("MediaCondID", "ConditionID", "Image_Reference", "Image_Path")
_GENERAL, _MANHOLE = Code(standard=PACP, code="MGO"), Code(standard=PACP, code="AMH")
_RULES = Conventions(PACP, _GENERAL, unseen=_GENERAL, unseen_runs=False, start=_MANHOLE, end=_MANHOLE)
_AT_A_JOINT = re.compile(r"[RI][A-Z]J")


def render(survey: Inspection, read_key_frame: ReadKeyFrame, tables: CodeTables) -> Files:
    unit = survey_unit(survey) or METERS
    rows, left_out = stations(survey, unit, _RULES)
    remarks = [*notes.survey_notes(survey), *_missing(survey, rows), *left_out]
    header = _inspection(survey, unit, " ".join(remarks))
    conditions = [_condition(number, row, unit) for number, row in enumerate(rows, start=1)]
    pictured = [
        (number, PurePosixPath(path))
        for number, row in enumerate(rows, start=1)
        for path in photos([row])
        if not row.ends_run
    ]
    media: list[Cells] = [
        {
            "MediaCondID": index,
            "ConditionID": number,
            "Image_Reference": path.name,
            "Image_Path": str(path.parent),
        }
        for index, (number, path) in enumerate(pictured, start=1)
    ]
    contents = (
        write_csv(list(header), [header], for_import=True),
        write_csv(_CONDITIONS, conditions, for_import=True),
        write_csv(_MEDIA, media, for_import=True),
        notes.notes_file(survey, remarks),
    )
    return dict(zip(FILES["pacp"], contents, strict=True)) | {
        one: read_key_frame(one) for one in photos(rows)
    }


def _missing(survey: Inspection, rows: list[Station]) -> list[str]:
    codes = [row.code.code for row in rows]
    needs = {
        "the surveyor's name": survey.review.sign_off.reviewer,
        "the surveyor's certificate number": survey.review.sign_off.certificate,
        "the survey's date": False,
        "a water level (MWL)": "MWL" in codes,
        "access points at both ends, or an abandonment (MSA)": (
            sum(code.startswith("A") or code == "MSA" for code in codes) >= 2
        ),
    }
    return [f"Missing for PACP: {'; '.join(name for name, met in needs.items() if not met)}."]


def _inspection(survey: Inspection, unit: DistanceUnit.ValueType, remarks: str) -> Cells:
    pipe, sign_off = survey.pipe, survey.review.sign_off
    return {
        "InspectionID": 1,
        "Surveyed_By": sign_off.reviewer,
        "Certificate_Number": sign_off.certificate,
        "Inspection_Date": None,
        "Pipe_Segment_Reference": notes.pipe_name(survey),
        "Upstream_MH": pipe.upstream_manhole,
        "Downstream_MH": pipe.downstream_manhole,
        "Direction": notes.DIRECTIONS.get(pipe.direction, "")[:1].upper(),
        "Height": (round(pipe.diameter_mm / 25.4) if unit == FEET else pipe.diameter_mm) or None,
        "Material": pipe.material,
        "Total_Length": _length(convert(Distance(value=pipe.length_m, unit=METERS), unit) or None, unit),
        "Length_Surveyed": _length(convert(travel(survey), unit), unit),
        "IsImperial": str(unit == FEET),
        "Additional_Info": remarks,
    }


def _condition(number: int, row: Station, unit: DistanceUnit.ValueType) -> Cells:
    one = row.observation or Observation()
    small_unit = survey_pb2.SIZE_UNIT_INCHES if unit == FEET else survey_pb2.SIZE_UNIT_MILLIMETERS
    # An intruding tap's first dimension is its diameter, and its second how far it intrudes.
    dimension = "Value_2nd_Dimension" if re.fullmatch(r"T[A-Z]I", row.code.code) else "Value_1st_Dimension"
    return {
        "ConditionID": number,
        "InspectionID": 1,
        "Distance": _length(row.distance, unit),
        "Counter": int(row.seconds),
        "PACP_Code": row.code.code,
        "Continuous": f"{'F' if row.ends_run else 'S'}{row.run:02}" if row.run else None,
        dimension: size_in(one, small_unit),
        "Value_Percent": size_in(one, survey_pb2.SIZE_UNIT_PERCENT),
        "Joint": str(bool(_AT_A_JOINT.fullmatch(row.code.code))),
        "Clock_At_From": one.clock.from_hour or None,
        "Clock_To": one.clock.to_hour or None,
        "Remarks": row.remark,
    }


def _length(value: float | None, unit: DistanceUnit.ValueType) -> float | None:
    return round(value, 1) if value is not None and unit == FEET else value
