"""Surveys written by hand, for the tests of grades and exports."""

import csv
import io

from pipesight.v1.inspection_pb2 import Gap, Inspection
from pipesight.v1.place_pb2 import Distance
from pipesight.v1.survey_pb2 import Observation
from pipesight_services.survey.condition import complete
from pipesight_services.survey.export import export
from pipesight_services.survey.lengths import METERS
from pipesight_services.survey.tables import CodeTables

TABLES = CodeTables.load()


def along(value, unit=METERS):
    return None if value is None else Distance(value=value, unit=unit, source="DISTANCE_SOURCE_COUNTER")


def observed(label="rupture", at=None, to=None, *, unit=METERS, code=None, grade=None, time=65, **fields):
    """`code` and `grade` each begin with their standard."""
    standard, name = code or (None, "")
    main, _, letters = name.partition("-")
    return Observation(
        label=label,
        distance=along(at, unit),
        end_distance=along(to, unit),
        start={"seconds": time - 2},
        key_time={"seconds": time},
        end={"seconds": time + 3},
        codes=[{"standard": standard, "code": main, "characterisation": letters}] if code else [],
        grades=[{"standard": grade[0], "value": grade[1]}] if grade else [],
        **{"decision": "DECISION_ACCEPTED" if code or grade else "DECISION_PENDING", **fields},
    )


def gap(start, end, at=None, to=None, *, unit=METERS, reason="BLURRED"):
    return Gap(
        start={"seconds": start},
        end={"seconds": end},
        reason=f"GAP_REASON_{reason}",
        start_distance=along(at, unit),
        end_distance=along(to, unit),
    )


def surveyed(*observations, reach=40, unit=METERS, seen=1, gaps=(), pipe_gaps=(), tables=TABLES, **fields):
    survey = Inspection(
        video={"duration": {"seconds": 200}, "width": 400, "height": 300, "frame_rate": 25, "codec": "h264"},
        coverage={"seen_fraction": seen, "gaps": gaps},
        observations=observations,
        **{"source": "cctv/H_12.mpg", **fields},
    )
    if reach:
        hidden = sum(one.end_distance.value - one.start_distance.value for one in pipe_gaps)
        ends = {"start_distance": along(0, unit), "end_distance": along(reach, unit)}
        survey.coverage.MergeFrom(
            type(survey.coverage)(pipe={**ends, "seen_fraction": 1 - hidden / reach, "gaps": pipe_gaps})
        )
        for seconds, value in ((0, 0), (190, reach)):
            survey.distance_track.add(time={"seconds": seconds}, distance=along(value, unit))
    for number, one in enumerate(survey.observations, start=1):
        one.id, one.key_frame = str(number), f"key-frames/{number:03}.jpg"
    complete(survey, tables)
    return survey


def exported(survey, format, tables=TABLES):
    return export(survey, format, str.encode, tables)


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
