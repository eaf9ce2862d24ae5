"""Lays people's decisions over a run's result. Neither is changed, so no analysis can lose a decision."""

from pipesight.gaps import all_gaps
from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.review_edit_pb2 import Decisions
from pipesight.v1.review_pb2 import (
    REVIEW_STATE_IN_PROGRESS,
    REVIEW_STATE_NOT_STARTED,
    REVIEW_STATE_SIGNED_OFF,
    Review,
)
from pipesight.v1.survey_pb2 import DECISION_PENDING, Observation
from pipesight_services.review.frame_paths import in_run
from pipesight_services.review.matching import covers, lasts_through, match_findings
from pipesight_services.survey.observations import draft_observations

DECISIONS_FORMAT_VERSION = 1


def etag(run: int, edits: int) -> str:
    return f"{run}.{edits}"


def drafts(inspection: Inspection) -> dict[int, Observation]:
    """By finding, with ids that no other run has."""
    drafted = draft_observations(inspection)
    if inspection.run > 1:
        for one in drafted:
            one.id = f"{inspection.run}.{one.id}"
    return {one.finding: one for one in drafted}


def lay_over(inspection: Inspection, decisions: Decisions, edits: int) -> None:
    """Sets `observations` and `review`, and `pipe` if a reviewer has corrected that."""
    if decisions.HasField("pipe"):
        inspection.pipe.CopyFrom(decisions.pipe)
    undecided = drafts(inspection)
    matches = match_findings(decisions.observations, inspection.findings, inspection.run)
    observations = []
    for index, reviewed in enumerate(decisions.observations):
        observations.append(one := Observation())
        one.CopyFrom(reviewed.observation)
        one.ClearField("finding")
        if index in matches:
            one.finding = matches[index]
            undecided.pop(one.finding, None)
        if reviewed.run != inspection.run:
            one.key_frame = in_run(one.key_frame, reviewed.run)
    del inspection.observations[:]
    inspection.observations.extend(sorted([*observations, *undecided.values()], key=_place))
    inspection.review.CopyFrom(_progress(inspection, decisions))
    inspection.review.etag = etag(inspection.run, edits)


def steps_left(review: Review) -> tuple[int, int]:
    """Observations to decide, and gaps to acknowledge."""
    return review.observation_count - review.decided_count, len(review.gaps) - len(review.acknowledged_gaps)


def _place(one: Observation) -> tuple[int, int, str]:
    return one.start.ToNanoseconds(), one.finding, one.id


def _gap_steps(inspection: Inspection) -> list[int]:
    """A gap that is in both lists is one step: the longer of the two, or else that in the video."""
    gaps, first = all_gaps(inspection), len(inspection.coverage.gaps)
    in_pipe = [
        index
        for index in range(first, len(gaps))
        if not any(lasts_through(other, gaps[index]) for other in gaps[:first])
    ]
    in_video = [
        index
        for index in range(first)
        if not any(lasts_through(gaps[other], gaps[index]) for other in in_pipe)
    ]
    return in_video + in_pipe


def _progress(inspection: Inspection, decisions: Decisions) -> Review:
    gaps, steps = all_gaps(inspection), _gap_steps(inspection)
    review = Review(
        observation_count=len(inspection.observations),
        decided_count=sum(one.decision != DECISION_PENDING for one in inspection.observations),
        gaps=steps,
        acknowledged_gaps=[
            index
            for index in steps
            if any(covers(known, gaps[index]) for known in decisions.acknowledged_gaps)
        ],
    )
    if decisions.HasField("sign_off") and not any(steps_left(review)):
        review.sign_off.CopyFrom(decisions.sign_off)
        review.state = REVIEW_STATE_SIGNED_OFF
    elif decisions.observations or decisions.acknowledged_gaps or decisions.HasField("sign_off"):
        review.state = REVIEW_STATE_IN_PROGRESS
    else:
        review.state = REVIEW_STATE_NOT_STARTED
    return review
