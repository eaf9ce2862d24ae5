"""Observations: drafted from findings, and read for their codes."""

import math
from collections.abc import Iterable

from pipesight.v1 import survey_pb2
from pipesight.v1.detection_pb2 import Box
from pipesight.v1.inspection_pb2 import Finding, Inspection
from pipesight.v1.survey_pb2 import Code, Observation, Standard
from pipesight_services.survey.entries import Kind
from pipesight_services.survey.tables import CodeTables


def draft_observations(inspection: Inspection, tables: CodeTables | None = None) -> list[Observation]:
    """One for each finding, pending. Its id is the finding's number, counted from 1."""
    tables = tables or CodeTables.load()
    return [
        Observation(
            id=str(index + 1),
            finding=index,
            decision=survey_pb2.DECISION_PENDING,
            label=finding.label,
            start=finding.start,
            end=finding.end,
            key_time=finding.key_time,
            key_frame=finding.key_frame,
            box=_box_of(finding),
            distance=finding.distance if finding.HasField("distance") else None,
            end_distance=finding.end_distance if finding.HasField("end_distance") else None,
            clock=finding.clock if finding.HasField("clock") else None,
            suggested_codes=tables.suggest(finding.label),
        )
        for index, finding in enumerate(inspection.findings)
    ]


def _box_of(finding: Finding) -> Box | None:
    """A finding of doubtful class has boxes, though none with its label."""
    doubtful = finding.label == "unclassified"
    return next((one.box for one in finding.detections if doubtful or one.label == finding.label), None)


def kept(observations: Iterable[Observation]) -> list[Observation]:
    return [one for one in observations if one.decision != survey_pb2.DECISION_REJECTED]


def is_pending(observation: Observation) -> bool:
    return observation.decision not in (survey_pb2.DECISION_ACCEPTED, survey_pb2.DECISION_REJECTED)


def chosen_code(observation: Observation, standard: Standard.ValueType) -> Code | None:
    return next((code for code in observation.codes if code.standard == standard), None)


def candidates(observation: Observation, standard: Standard.ValueType) -> list[Code]:
    """The reviewer's code alone, or else the suggestions, the most general first."""
    if code := chosen_code(observation, standard):
        return [code]
    return [code for code in observation.suggested_codes if code.standard == standard]


def is_defect(observation: Observation, tables: CodeTables) -> bool:
    """A reviewer's codes and grades outrank the label. What is not known to be harmless is a defect."""
    if observation.grades:
        return True
    if not observation.codes:
        return not tables.is_feature(observation.label)
    return any(not entry or entry.kind != Kind.FEATURE for entry in map(tables.entry, observation.codes))


def size_in(observation: Observation, unit: survey_pb2.SizeUnit.ValueType) -> float | None:
    """None if it has no size, or one that measures something else."""
    size = observation.size
    if not size.unit or not math.isfinite(size.value):
        return None
    factors = {
        (unit, unit): 1.0,
        (survey_pb2.SIZE_UNIT_INCHES, survey_pb2.SIZE_UNIT_MILLIMETERS): 25.4,
        (survey_pb2.SIZE_UNIT_MILLIMETERS, survey_pb2.SIZE_UNIT_INCHES): 1 / 25.4,
    }
    return size.value * factors[size.unit, unit] if (size.unit, unit) in factors else None
