"""Tells the counter from the overlay's other numbers, by how each changes as the camera moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipesight_services.distance.field import Field
from pipesight_services.distance.misreads import Reading, within_reach, without_misreads
from pipesight_services.features.path import CameraPath
from pipesight_services.features.rows import STEPS_PER_SECOND

_CLEAR_TRAVEL = 3.0
"""Of the rough odometer: more than zooming and panning add up to."""
_ROLLING_SECONDS = 6.0
_SURE_CHANGES, _SURE_BARE_CHANGES = 12, 30
"""A slope can keep going one way for a while, so a bare number takes longer to prove itself."""


@dataclass(frozen=True)
class Candidate:
    field: Field
    readings: list[Reading]
    changes: int
    merit: float

    @property
    def sure(self) -> bool:
        spelt = self.field.number.named or self.field.number.padded or self.field.unit
        return self.changes >= (_SURE_CHANGES if spelt else _SURE_BARE_CHANGES)


def candidates(fields: Sequence[Field], path: CameraPath) -> list[Candidate]:
    """The fields that behave as a counter does, best first."""
    judged = [one for field in fields if (one := _judge(field, path))]
    moving = [one for one in judged if one.changes]
    # With nothing but spelling to go by, two standing numbers cannot be told apart.
    running = any(len({one.value for one in field.opinions.values()}) > 4 for field in fields)
    standing = [one for one in judged if one.field.number.named] or ([] if running else judged)
    return sorted(moving, key=lambda one: -one.merit) or (standing if len(standing) == 1 else [])


def _judge(field: Field, path: CameraPath) -> Candidate | None:
    timed = [(step / STEPS_PER_SECOND, opinion) for step, opinion in sorted(field.opinions.items())]
    readings = without_misreads(timed)
    if not readings or len(readings) < 0.6 * len(timed):
        return None
    number = field.number
    spelling = 2 * number.named + (field.unit is not None)
    times, values = np.array([(time, opinion.value) for time, opinion in readings]).T
    changes, seconds = np.diff(values), np.diff(times)
    smooth = np.array(list(map(within_reach, changes, seconds)), bool)
    in_motion = path.changed(times[:-1], times[1:])
    # Zeroing it under a standing camera is no step back, however little it had counted.
    moves = smooth & (changes != 0) & (in_motion | (values[1:] != 0))
    rolled = path.rolling_time(times[0], times[-1])

    if len(set(values)) <= 1 + (rolled > 3 * _ROLLING_SECONDS):
        # A pipe's length stands still too, and so does a broken counter.
        patience = _ROLLING_SECONDS * (3 if number.named and values[0] else 1)
        travelled = rolled > patience or np.ptp(path.advance[path.row(times)]) > _CLEAR_TRAVEL
        plainly_spelt = number.named or (spelling and number.decimals and not number.label)
        stands_with_camera = not travelled and len(readings) >= 0.6 * field.asked
        return Candidate(field, readings, 0, spelling) if plainly_spelt and stands_with_camera else None
    if not moves.any():
        return Candidate(field, readings, 1, spelling) if number.named else None

    steps = changes[moves]
    # A slope or a water depth wanders. A counter goes one way for long, and perhaps back again.
    progress = np.ptp(np.cumsum([0, *steps])) / np.abs(steps).sum()
    persistence = np.average([True, *(steps[1:] * steps[:-1] > 0)], weights=np.abs(steps))
    rates = changes / seconds
    ticks = len(rates) > 3 and np.mean(np.abs(rates - 1) < 0.02) > 0.8
    # An angle changes as the camera turns, and a distance as it looks ahead.
    ahead = np.average(np.diff(path.views[path.row(times)])[moves] == 0, weights=np.abs(steps))
    sees_bore = path.sees_bore.mean() > 0.3
    if spelling:
        likely = number.named or ((progress > 0.4 or persistence > 0.8) and not ticks)
    else:
        with_camera = np.average(in_motion[moves], weights=np.abs(steps)) > 0.4
        # Leading zeros leave room for a long way, which a slope or a depth does not need.
        least_steps, least_persistence = (3, 0.7) if number.padded else (5, 0.8)
        steady = len(steps) >= least_steps and persistence >= least_persistence and progress > 0.3
        likely = steady and with_camera and not ticks and (ahead > 0.5 or not sees_bore)
    merit = spelling + progress + persistence + ahead + 0.5 * np.log(len(steps))
    return Candidate(field, readings, len(steps), float(merit)) if likely else None
