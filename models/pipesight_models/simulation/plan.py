"""A whole survey as a function of time: the pipe's layout, the crawler's motion and the true intervals."""

from dataclasses import dataclass

import numpy as np

from pipesight_models.simulation.chance import Chance
from pipesight_models.simulation.defects import LABEL_SHARES, ROUGH_LABEL_SHARES, Defect, place_defect
from pipesight_models.simulation.driving import Caption, Operator, Stop
from pipesight_models.simulation.habits import RoughOperator
from pipesight_models.simulation.scene import Layout, draw_joint_spacing
from pipesight_models.simulation.scenes import Director, TrueScene
from pipesight_models.simulation.settings import SurveySettings
from pipesight_models.simulation.track import Motion
from pipesight_services.arrays import Array

_IN_VIEW = 3.2
"""A defect is plainly in view from this many radii away."""
_OUT_OF_VIEW = 0.9
_LEAST_GAP = 4.0
_SLIP = 0.015
"""The share of a pull-back that the counter misses."""


@dataclass(frozen=True)
class Sighting:
    defect: Defect
    start: float
    end: float
    logged: float
    stopped: bool


@dataclass(frozen=True)
class Plan:
    """Times are the track's; the video shows the part from `start` to `end`."""

    start: float
    end: float
    layout: Layout
    motion: Motion
    sightings: list[Sighting]
    captions: list[Caption]
    radius: float
    """In metres."""
    counter_preset: float
    scenes: list[TrueScene]

    def metres(self, z: float, time: float) -> float:
        """What the counter shows."""
        zero = self.counter_preset
        for scene in (scene for scene in self.scenes if time >= scene.start):
            z_then = self.motion.pose(scene.start).z
            if scene.name == "reset":
                zero = -z_then * self.radius
            elif scene.name == "pull-back":
                z += _SLIP * (z_then - z)
        return zero + z * self.radius

    def scene(self, time: float) -> TrueScene | None:
        return next((scene for scene in self.scenes if scene.start <= time < scene.end), None)

    def caption(self, time: float) -> str | None:
        return next((caption.text for caption in self.captions if caption.start <= time < caption.end), None)


def plan_survey(seed: int, settings: SurveySettings) -> Plan:
    chance = Chance(seed, "plan")
    radius, spacing = chance.scale(0.1, 0.3), draw_joint_spacing(chance)
    operator = RoughOperator(chance, radius, spacing) if settings.rough else Operator(chance, radius)
    track, duration = operator.track, settings.duration
    visits = _choose_visits(chance, operator, settings)
    opening = chance.weighted({"pipe": 70, "manhole": 20 * (duration > 45), "defect": 10 * bool(visits)})
    ending = chance.weighted(
        {"pipe": 55, "manhole": 23 * (duration > 45), "pull back": 12, "defect": 10 * bool(visits)}
    )
    director = Director(seed, settings.scenes, operator, radius)
    if settings.scenes:
        opening = ending = "manhole" if "shaft" in settings.scenes else "pipe"
    closing_time = chance.between(0.04, 0.1) * min(duration, 200) * (ending in {"manhole", "pull back"})
    manholes = [0.0] if opening == "manhole" else []
    if manholes:
        director.survey_manhole(chance.between(2, 7))
        operator.look_ahead()

    # The time not spent at defects is shared among the stretches of sound pipe between them.
    shares = chance.generator.gamma(2, size=len(visits) + 1)
    shares[0] *= opening != "defect"
    shares[-1] *= ending != "defect"
    defects: list[Defect] = []
    stops: list[Stop | None] = []
    reached = director.at_the_start(3.0 * bool(manholes))
    if opening != "defect":
        reached = max(reached, operator.set_up())
    for index, (label, seconds) in enumerate(visits):
        reached = director.on_the_way(reached, len(visits) + 1 - index, spacing)
        busy = sum(_visit_time(operator, later) for _, later in visits[index:])
        share = float(shares[index] / (shares[index:].sum() + 1e-9))
        spare = (duration - closing_time - track.now - busy) * share
        reached = _cross_sound_pipe(chance, operator, reached, spare)
        defects.append(place_defect(chance, label, reached + _LEAST_GAP, spacing, settings.rough))
        stops.append(operator.inspect(defects[-1], seconds) if seconds else None)
        reached = defects[-1].far
    reached = director.on_the_way(reached, 1, spacing)
    last = _cross_sound_pipe(chance, operator, reached, duration - closing_time - track.now) + 1
    if ending == "manhole":
        last = max(last, reached + 5)
        manholes.append(last)
    operator.drive(last)
    if ending == "manhole":
        director.survey_manhole(closing_time)
    elif ending == "pull back":
        # Never as far as the last defect, which would then need a second interval.
        track.wait(1)
        track.drive(max(reached + 0.5, last - closing_time * operator.speed * 1.8), operator.speed * 1.8)
    track.wait(chance.between(0.1, 1.5))

    samples = track.samples()
    sightings = [
        _sighting(chance, samples, defect, stop) for defect, stop in zip(defects, stops, strict=True)
    ]
    director.at_the_end()
    start, end = director.before_the_pipe(), track.now
    if opening == "defect":
        start = sightings[0].start + chance.between(0.2, 0.6) * (sightings[0].logged - sightings[0].start)
    if ending == "defect" and sightings[-1].end - start > 0.7 * duration:
        end = sightings[-1].logged + max(
            1.0, chance.between(0, 0.5) * (sightings[-1].end - sightings[-1].logged)
        )
    preset = 0.0 if opening == "manhole" or chance.happens(0.4) else chance.between(0.5, 60)
    layout, motion = Layout(spacing, defects, manholes, settings.rough), Motion(chance, track.samples())
    return Plan(start, end, layout, motion, sightings, operator.captions, radius, preset, director.played)


def _visit_time(operator: Operator, stop_length: float) -> float:
    """Roughly how long a defect stays in view."""
    return stop_length + _LEAST_GAP / operator.speed + 3 * bool(stop_length)


def _choose_visits(chance: Chance, operator: Operator, settings: SurveySettings) -> list[tuple[str, float]]:
    """Each defect's label, and how long the operator stops at it."""
    count = settings.defect_count
    if count is None and settings.labels:
        count = len(settings.labels)
    if count is not None:
        stops = [operator.stop_length() for _ in range(count)]
        squeeze = min(1.0, 0.35 * settings.duration / (sum(stops) + 1e-9))
        stops = [max(5.0, seconds * squeeze) if seconds else 0.0 for seconds in stops]
    else:
        share = chance.weighted({0.0: 20, chance.between(0.18, 0.42): 75, 0.9: 5})
        stops, budget = [], share * settings.duration
        while budget > 0:
            seconds = operator.stop_length()
            seconds = min(seconds, max(5.0, budget)) if share < 0.5 else min(seconds, chance.between(5, 12))
            stops.append(seconds)
            budget -= _visit_time(operator, seconds)
            if budget < _visit_time(operator, 5) / 2:
                break
    shares = ROUGH_LABEL_SHARES if settings.rough else LABEL_SHARES
    labels = settings.labels or tuple(chance.weighted(shares) for _ in stops)
    return [(labels[index % len(labels)], seconds) for index, seconds in enumerate(stops)]


def _cross_sound_pipe(chance: Chance, operator: Operator, reached: float, seconds: float) -> float:
    """Spend about `seconds` on sound pipe. Returns where it ends; the crawler has yet to drive there."""
    while (leg := chance.generator.exponential(operator.mean_leg) + 4) < seconds - 6:
        began = operator.track.now
        reached = operator.pull_up(reached + max(2.0, leg * operator.speed))
        operator.idle(min(chance.scale(3, 30), seconds - leg - 3))
        seconds -= operator.track.now - began
    return reached + max(0.0, seconds - 2) * operator.speed


def _sighting(chance: Chance, samples: Array, defect: Defect, stop: Stop | None) -> Sighting:
    times, places = samples[:, 0], samples[:, 1]
    start = float(times[np.argmax(places >= defect.near - _IN_VIEW)])
    in_view = times[places <= defect.far - _OUT_OF_VIEW]
    end = max(float(in_view[-1]), stop.left + 0.5 if stop else 0.0)
    logged = stop.logged if stop else start + chance.between(0.55, 0.85) * (end - start)
    return Sighting(defect, start, end, logged, stop is not None)
