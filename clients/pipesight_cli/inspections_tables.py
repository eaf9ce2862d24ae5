"""A review and its trail, for a person at a terminal."""

from collections.abc import Iterable

from pipesight import wording
from pipesight.gaps import all_gaps
from pipesight.v1.inspection_pb2 import Direction, Inspection, Pipe
from pipesight.v1.review_edit_pb2 import TrailEntry
from pipesight.v1.survey_pb2 import Decision, Observation
from pipesight_cli.inspections_values import STANDARDS
from pipesight_cli.terminal import plain, print_table

_STANDARD_NAMES = {number: name for name, number in STANDARDS.items()}
_COLUMNS = ["Decision", "What", "At", "Distance", "Clock", "Codes", "Size", "Grades", "Remark"]


def print_review(inspection: Inspection) -> None:
    review, gaps = inspection.review, all_gaps(inspection)
    print(plain(f"{inspection.source} ({inspection.name}, etag {review.etag})"))
    print(f"  {wording.verdict(inspection)}")
    if inspection.observations:
        print_table(["Id", *_COLUMNS], [[one.id, *_cells(one)] for one in inspection.observations])
    if review.gaps:
        rows = [
            [
                str(index + 1),
                "acknowledged" if index in review.acknowledged_gaps else "pending",
                wording.gap_reason(gaps[index]),
                f"{wording.clock(gaps[index].start)} to {wording.clock(gaps[index].end)}",
                wording.place(gaps[index]),
            ]
            for index in review.gaps
        ]
        print_table(["Gap", "Decision", "Not seen", "At", "Distance"], rows)
    if review.HasField("sign_off"):
        print(plain(f"  Signed off by {review.sign_off.reviewer} at {review.sign_off.time.ToJsonString()}."))
    else:
        print(f"  Provisional, with {progress_of(inspection)} steps done: it is not signed off.")


def progress_of(inspection: Inspection) -> str:
    review = inspection.review
    if review.HasField("sign_off"):
        return "signed off"
    done, steps = (
        review.decided_count + len(review.acknowledged_gaps),
        review.observation_count + len(review.gaps),
    )
    return f"{done} of {steps}" if inspection.HasField("review") else "-"


def print_trail(entries: Iterable[TrailEntry]) -> None:
    rows = [
        [
            str(one.number),
            f"{one.time.ToDatetime():%Y-%m-%dT%H:%M:%SZ}",
            one.reviewer,
            one.token_id,
            _deed(one),
        ]
        for one in entries
    ]
    print_table(["#", "When", "Who", "Token", "What"], rows)


def pipe_cells(pipe: Pipe) -> dict[str, str]:
    cells = dict.fromkeys(Pipe.DESCRIPTOR.fields_by_name, "")
    cells |= {field.name: str(value) for field, value in pipe.ListFields()}
    if pipe.direction:
        cells["direction"] = Direction.Name(pipe.direction).removeprefix("DIRECTION_").lower()
    return cells


def _changes(before: dict[str, str], after: dict[str, str]) -> str:
    changed = (name for name in before if before[name] != after[name])
    return "; ".join(f"{name.lower()} {before[name] or '-'} -> {after[name] or '-'}" for name in changed)


def _cells(one: Observation) -> list[str]:
    return [
        Decision.Name(one.decision).removeprefix("DECISION_").lower(),
        one.label,
        wording.clock(one.key_time),
        wording.place(one),
        wording.hours(one.clock),
        " ".join(f"{_STANDARD_NAMES[code.standard]}:{wording.code_name(code)}" for code in one.codes),
        wording.size_name(one.size),
        " ".join(f"{_STANDARD_NAMES[grade.standard]}:{grade.value}" for grade in one.grades),
        one.remark,
    ]


def _deed(entry: TrailEntry) -> str:
    action = entry.edit.WhichOneof("action") or ""
    if action == "change":
        before, after = (dict(zip(_COLUMNS, _cells(one), strict=True)) for one in (entry.before, entry.after))
        return f"{entry.after.id}: {_changes(before, after) or ', '.join(entry.edit.change.fields)}"
    return {
        "add": f"added {entry.after.id}: {entry.after.label} at {wording.clock(entry.after.key_time)}",
        "acknowledge_gap": f"acknowledged the gap at {wording.clock(entry.gap.start)}",
        "pipe": f"pipe: {_changes(pipe_cells(entry.pipe_before), pipe_cells(entry.pipe_after))}",
        "undo": f"undid #{entry.edit.undo}",
        "sign_off": "signed off",
        "reopen": "reopened",
    }.get(action, action)
