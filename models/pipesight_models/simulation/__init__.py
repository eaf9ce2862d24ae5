"""Simulated sewer surveys and stills, with exact labels. See docs/simulator.md."""

from pipesight_models.simulation.settings import LABELS, SurveySettings
from pipesight_models.simulation.stills import write_stills
from pipesight_models.simulation.surveys import write_survey, write_surveys
from pipesight_models.simulation.truth import SurveyTruth, TrueBox, TrueInterval, truth_path

__all__ = [
    "LABELS",
    "SurveySettings",
    "SurveyTruth",
    "TrueBox",
    "TrueInterval",
    "truth_path",
    "write_stills",
    "write_survey",
    "write_surveys",
]
