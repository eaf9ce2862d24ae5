"""The HTML report: one file, with no script, that loads nothing."""

import base64
from functools import cache, partial

import jinja2

from pipesight import wording
from pipesight.v1.inspection_pb2 import Inspection, Origin
from pipesight.v1.survey_pb2 import Observation
from pipesight_services.survey import notes
from pipesight_services.survey.diagram import sheets
from pipesight_services.survey.export import Files, ReadKeyFrame
from pipesight_services.survey.formats import FILES
from pipesight_services.survey.grades import grade_of
from pipesight_services.survey.lengths import MOST_UNSEEN, survey_unit
from pipesight_services.survey.observations import candidates, chosen_code, is_defect, is_pending, kept
from pipesight_services.survey.tables import STANDARD_NAMES, CodeTables
from pipesight_services.survey.unseen import unseen_stretches

_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400)
_MOST_TICKS = 10


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pipesight_services.survey"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    words = ("clock", "seconds", "number", "place", "hours", "size_name", "code_name", "counted")
    environment.filters.update(
        {name: getattr(wording, name) for name in words},
        reason=wording.gap_reason,
        base64=lambda content: base64.b64encode(content).decode(),
        percent=lambda share: f"{100 * share:.2f}%",
        candidates=candidates,
        chosen_code=chosen_code,
    )
    environment.tests.update(pending=is_pending, observation=lambda one: isinstance(one, Observation))
    return environment.get_template("report.html")


def render(survey: Inspection, read_key_frame: ReadKeyFrame, tables: CodeTables) -> Files:
    duration = max(wording.seconds(survey.video.duration), 1e-3)
    tick = next((step for step in _TICK_SECONDS if duration / step <= _MOST_TICKS), _TICK_SECONDS[-1])
    page = _template().render(
        survey=survey,
        notes=notes,
        observations=kept(survey.observations),
        unseen=unseen_stretches(survey),
        poorly_seen=survey.condition.unseen_fraction > MOST_UNSEEN,
        sheets=sheets(survey),
        unit=wording.UNIT_NAMES.get(survey_unit(survey), ""),
        standards=STANDARD_NAMES,
        grade_of=partial(grade_of, tables=tables),
        is_defect=partial(is_defect, tables=tables),
        duration=duration,
        ticks=range(0, int(duration * 0.97) + 1, tick),
        read_key_frame=read_key_frame,
        by_detector=Origin.ORIGIN_DETECTOR,
    )
    return {FILES["html"][0]: page.encode()}
