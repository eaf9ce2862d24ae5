import math
from itertools import pairwise

import numpy as np
import pytest

from pipesight_models.simulation import SurveySettings
from pipesight_models.simulation.plan import Plan, plan_survey


@pytest.fixture(scope="module")
def plans() -> list[Plan]:
    return [plan_survey(seed, SurveySettings(duration=180)) for seed in range(150)]


def test_intervals_are_apart_and_logged_late(plans: list[Plan]) -> None:
    lateness = []
    for plan in plans:
        assert all(first.end <= second.start for first, second in pairwise(plan.sightings))
        for each in plan.sightings:
            assert max(each.start, plan.start) < each.logged < min(each.end, plan.end)
            lateness.append((each.logged - each.start) / (each.end - each.start))
    assert np.median(lateness) > 0.6


def test_surveys_last_about_as_long_as_asked(plans: list[Plan]) -> None:
    assert np.percentile([plan.end - plan.start for plan in plans], [5, 95]) == pytest.approx(180, rel=0.15)


def test_pipes_range_from_clean_to_damaged_throughout(plans: list[Plan]) -> None:
    shares = np.array([sum(each.end - each.start for each in plan.sightings) / plan.end for plan in plans])
    assert 0.1 < np.mean(shares == 0) < 0.3
    assert 0.15 < np.median(shares) < 0.35
    assert 0 < np.mean(shares > 0.6) < 0.12


def test_operators_turn_stand_or_drive_past(plans: list[Plan]) -> None:
    habits = []
    for plan in plans:
        for each in plan.sightings:
            pose, earlier = plan.motion.pose(each.logged), plan.motion.pose(each.logged - 0.2)
            assert (pose.z == earlier.z) == each.stopped
            turned = math.hypot(pose.pan, pose.tilt) > 0.45
            habits.append("turn" if turned else "stand" if each.stopped else "pass")
    shares = [habits.count(habit) / len(habits) for habit in ("turn", "stand", "pass")]
    assert shares == pytest.approx([0.53, 0.35, 0.12], abs=0.08)
