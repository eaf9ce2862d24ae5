"""An observation's grade in a standard. It comes from a reviewer or a table, and never from the model."""

from dataclasses import dataclass

from pipesight.v1.survey_pb2 import Observation, Standard
from pipesight_services.survey.entries import Entry, Kind
from pipesight_services.survey.observations import candidates, is_defect, size_in
from pipesight_services.survey.tables import CJJ, CodeTables


@dataclass(frozen=True)
class Graded:
    observation: Observation
    entry: Entry
    grade: int


def grade_of(observation: Observation, standard: Standard.ValueType, tables: CodeTables) -> int | None:
    """The reviewer's, or else the tables', if every code that fits has the same. 0 is too slight to grade."""
    if given := [grade.value for grade in observation.grades if grade.standard == standard]:
        return given[0]
    entries = map(tables.entry, candidates(observation, standard))
    grades = {_from_table(observation, entry) if entry else None for entry in entries}
    return grades.pop() if len(grades) == 1 else None


def graded_defects(
    observations: list[Observation], standard: Standard.ValueType, tables: CodeTables
) -> tuple[list[Graded], int]:
    """The defects that count towards a rating, and how many more lack the grade or the code to count."""
    graded, ungraded = [], 0
    for observation in observations:
        if not is_defect(observation, tables):
            continue
        entry = next(map(tables.entry, candidates(observation, standard)), None)
        grade = grade_of(observation, standard, tables)
        if not entry or entry.kind == Kind.FEATURE:
            ungraded += 1
        elif grade == 0 or (standard == CJJ and not entry.scores):
            continue  # Recorded, and never scored.
        elif grade is None or (standard == CJJ and grade not in entry.scores):
            ungraded += 1
        else:
            graded.append(Graded(observation, entry, grade))
    return graded, ungraded


def _from_table(observation: Observation, entry: Entry) -> int | None:
    if not entry.limits or (size := size_in(observation, entry.size_unit)) is None:
        return entry.grade
    reached = (grade for grade, limit in entry.limits.items() if size > limit or (grade, size) == (1, limit))
    return max(reached, default=0 if 1 in entry.limits else None)
