"""What a survey's observations add up to."""

from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.survey_pb2 import Condition
from pipesight_services.survey.cjj_indices import cjj_indices
from pipesight_services.survey.grades import graded_defects
from pipesight_services.survey.lengths import MOST_UNSEEN, unseen_fraction
from pipesight_services.survey.observations import is_defect, is_pending, kept
from pipesight_services.survey.pacp_ratings import pacp_ratings
from pipesight_services.survey.tables import CJJ, PACP, CodeTables

# Where the unknown ranks among grades, on a scale on which the worst grade is 100.
_MOSTLY_UNSEEN, _UNGRADED, _PARTLY_UNSEEN = 70, 55, 30


def complete(inspection: Inspection, tables: CodeTables) -> None:
    """Fills in the suggestions, the codes' descriptions and the condition, from the rest of the message."""
    for observation in inspection.observations:
        del observation.suggested_codes[:]
        observation.suggested_codes.extend(tables.suggest(observation.label))
        for code in observation.codes:
            if entry := tables.entry(code):
                code.description = entry.description
    observations = kept(inspection.observations)
    unseen = round(unseen_fraction(inspection), 6)
    well_seen = unseen <= MOST_UNSEEN
    inspection.condition.CopyFrom(
        Condition(
            provisional=not inspection.review.HasField("sign_off"),
            defect_count=sum(is_defect(one, tables) for one in observations),
            pending_count=sum(map(is_pending, observations)),
            unseen_fraction=unseen,
            pacp=pacp_ratings(*graded_defects(observations, PACP, tables), well_seen=well_seen),
            cjj=cjj_indices(*graded_defects(observations, CJJ, tables), inspection.pipe, well_seen=well_seen),
        )
    )


def worst_first_score(inspection: Inspection) -> float:
    """Higher needs attention sooner. It orders pipes by their `condition`, and is no grade.

    Only a pipe that was wholly seen, and has no defect, gets 0.
    """
    condition = inspection.condition
    pacp, cjj = condition.pacp, condition.cjj
    unseen = condition.unseen_fraction if inspection.HasField("condition") else 1
    rank = max(
        20 * int(pacp.overall.quick[:1] or 0),
        *(25 * index.level for index in (cjj.structural, cjj.functional) if index.parameter),
        _UNGRADED if pacp.ungraded_count and cjj.ungraded_count else 0,
        _MOSTLY_UNSEEN if unseen > 0.5 else _PARTLY_UNSEEN if unseen > MOST_UNSEEN else 0,
    )
    amount = condition.defect_count + pacp.overall.rating + unseen + 0.001 * len(inspection.coverage.gaps)
    return rank + amount / (amount + 1)
