"""What a reader of any export must be told: its standing, what was not seen, and what is missing."""

from pathlib import PureWindowsPath

from pipesight import wording
from pipesight.v1.inspection_pb2 import SENSITIVITY_LOW, Direction, Gap, Inspection
from pipesight.v1.survey_pb2 import Observation, Standard
from pipesight_services.survey.lengths import begins_at_zero, counted_before, last_reset, unreached
from pipesight_services.survey.observations import candidates, chosen_code, is_pending, kept
from pipesight_services.survey.unseen import unseen_stretches

DIRECTIONS = {Direction.DIRECTION_DOWNSTREAM: "downstream", Direction.DIRECTION_UPSTREAM: "upstream"}
_DETAILS = ("upstream_manhole", "downstream_manhole", "direction", "diameter_mm", "material", "length_m")


def video_name(survey: Inspection) -> str:
    return PureWindowsPath(survey.source).name  # It takes either kind of slash.


def pipe_name(survey: Inspection) -> str:
    return survey.pipe.id or PureWindowsPath(survey.source or survey.name).stem or "unnamed"


def manholes_in_order(survey: Inspection) -> tuple[str, str]:
    """Where the camera set out, and where it made for. Empty without the direction."""
    up, down = survey.pipe.upstream_manhole, survey.pipe.downstream_manhole
    orders = {Direction.DIRECTION_DOWNSTREAM: (up, down), Direction.DIRECTION_UPSTREAM: (down, up)}
    return orders.get(survey.pipe.direction, ("", ""))


def standing(survey: Inspection) -> str:
    if survey.condition.provisional:
        pending = survey.condition.pending_count
        unconfirmed = f", and {wording.counted(pending, 'observation')} unconfirmed" if pending else ""
        return f"Provisional: not signed off{unconfirmed}."
    sign_off = survey.review.sign_off
    return f"Signed off by {sign_off.reviewer} on {sign_off.time.ToDatetime():%Y-%m-%d}."


def verdict(survey: Inspection) -> str:
    found = wording.verdict(survey, wording.counted(len(kept(survey.observations)), "observation"))
    if ends := unreached(survey):
        missed, length = sum(end - start for start, end in ends), survey.pipe.length_m
        found += f" The camera's known travel leaves {missed:.1f} m of the pipe's {length:g} m unseen."
    if survey.sensitivity == SENSITIVITY_LOW:
        found += " It was analysed at low sensitivity, which misses more defects."
    return found


def missing(survey: Inspection) -> list[str]:
    notes = []
    if not survey.pipe.id:
        notes.append("Missing: the pipe's id. The video's name stands in for it.")
    given = {field.name for field, _ in survey.pipe.ListFields()}
    if absent := [name.removesuffix("_mm").removesuffix("_m") for name in _DETAILS if name not in given]:
        notes.append(f"Missing: {', '.join(absent).replace('_', ' ')}.")
    if not survey.distance_track:
        notes.append("Missing: the camera's distances. No counter could be read, and no table was given.")
    elif not survey.distance_track[0].distance.unit:
        notes.append("Missing: the counter's unit. Give --distance-unit, or distance_unit in the request.")
    if not begins_at_zero(survey):
        first = wording.place(Gap(start_distance=survey.coverage.pipe.start_distance))
        notes.append(f"The camera's distances begin at {first}. Any pipe before that may not have been seen.")
    if reset := last_reset(survey):
        earlier = ", ".join(one.id for one in kept(survey.observations) if counted_before(one, reset))
        affected = f" On the count before it: observation {earlier}." if earlier else ""
        notes.append(f"The counter was reset at {wording.clock(reset)}.{affected}")
    return notes


def survey_notes(survey: Inspection) -> list[str]:
    notes = [standing(survey), verdict(survey), *map(str, unseen_stretches(survey))]
    if survey.video.simulated:
        notes.append("This footage is simulated.")
    if survey.bundle.not_looked_for:
        notes.append(f"The model does not look for: {', '.join(survey.bundle.not_looked_for)}.")
    return notes + missing(survey)


def remark(observation: Observation, standard: Standard.ValueType) -> str:
    """What goes with a code, so that a suggestion never passes for a coder's choice."""
    parts = [f"{'Unconfirmed' if is_pending(observation) else 'Confirmed'}: {observation.label}."]
    if not chosen_code(observation, standard):
        others = dict.fromkeys(code.code for code in candidates(observation, standard))
        choice = f" (candidates: {' '.join(others)})" if len(others) > 1 else ""
        parts.append(f"Code suggested, not chosen{choice}." if others else "No code is known for it.")
    if size := wording.size_name(observation.size):
        parts.append(f"Size {size}.")
    return " ".join(filter(None, (*parts, observation.remark)))


def notes_file(survey: Inspection, notes: list[str]) -> bytes:
    lines = (f"Pipe {pipe_name(survey)}, video {video_name(survey)}", "", *notes)
    return "".join(" ".join(line.split()) + "\n" for line in lines).encode()
