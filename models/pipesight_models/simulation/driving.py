"""How an operator handles the crawler at a defect, and where there is none."""

import math
from dataclasses import dataclass

from pipesight_models.simulation.chance import Chance
from pipesight_models.simulation.defects import Defect
from pipesight_models.simulation.overlay import remark
from pipesight_models.simulation.track import Track

_DRIVES_PAST = 0.12


@dataclass(frozen=True)
class Caption:
    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Stop:
    """When the operator logged a defect, and when the crawler moved off again."""

    logged: float
    left: float


class Operator:
    mean_leg = 110.0
    """Seconds of sound pipe between two stops for nothing."""

    def __init__(self, chance: Chance, radius: float) -> None:
        self.track = Track(chance)
        self.captions: list[Caption] = []
        self.speed = min(chance.between(0.08, 0.3) / radius, chance.between(1.1, 1.6))
        """In radii a second. Operators go slowly in narrow pipes."""
        self._chance = chance
        self._turn_rate = chance.scale(0.35, 1.1)
        self._typing_time = chance.scale(7, 20)
        self._turns_to_wall = chance.between(0.75, 1)
        self._turns_to_others = chance.between(0.05, 0.55)
        self._zooms = chance.pick((0.0, 0.2, 0.5))

    def stop_length(self) -> float:
        """Seconds to spend at a defect; 0 drives past it."""
        if self._chance.happens(_DRIVES_PAST):
            return 0.0
        return min(40.0, max(5.0, self._typing_time * self._chance.scale(0.5, 2.2)))

    def drive(self, z: float) -> None:
        self.track.drive(z, self.speed * self._chance.between(0.85, 1.15))

    def set_up(self) -> float:
        """Whatever comes before the survey proper. Returns how far it takes the crawler."""
        return 0.0

    def pull_up(self, z: float) -> float:
        """Stop in sound pipe, at `z` or soon after. Returns where."""
        self.drive(z)
        return z

    def inspect(self, defect: Defect, seconds: float) -> Stop:
        chance, track = self._chance, self.track
        turns = chance.happens(self._turns_to_wall if defect.on_wall else self._turns_to_others)
        if turns and defect.on_wall:
            place = defect.z - chance.between(-0.1, 0.3 if defect.label == "lateral" else 0.8)
        else:
            place = defect.near - (chance.between(0.6, 1.2) if turns else chance.between(1.3, 2.3))
        if chance.happens(0.15):
            self.drive(place + chance.between(0.5, 1.2))
            track.wait(chance.between(0.3, 1.2))
            track.drive(place, self.speed * 0.6)
        else:
            self.drive(place)
        leaving = track.now + seconds
        track.wait(chance.between(0.2, 1.5))
        if turns:
            target = defect.z if defect.on_wall else defect.near + 0.1
            self._examine(defect, math.atan2(1, target - place), seconds)
        zooms = seconds > 9 and chance.happens(self._zooms * (1 if turns else 0.3))
        if zooms:
            track.zoom(chance.between(1.25, 2) if turns else 1.25)
        typing = max(2.0, leaving - track.now - turns / self._turn_rate)
        logged = self._type(typing, f"{defect.label}: {defect.form}".upper())
        if zooms:
            track.zoom(1)
        track.look_ahead(self._turn_rate)
        track.wait(chance.between(0.2, 1.2))
        return Stop(logged, track.now)

    def idle(self, seconds: float) -> None:
        """Stop for nothing: mostly looking ahead, sometimes with a glance at sound wall."""
        chance, track = self._chance, self.track
        if chance.happens(0.22):
            track.aim(chance.between(-2, 2), chance.between(0.4, 1.4), self._turn_rate)
            track.wait(chance.between(0.3, 2.5))
            track.look_ahead(self._turn_rate)
        elif chance.happens(0.5):
            self._type(seconds, remark(chance))
        else:
            track.wait(seconds)

    def stand(self, seconds: float) -> None:
        self.track.wait(seconds)

    def survey_manhole(self, seconds: float) -> None:
        if self._chance.happens(0.5):
            self.track.aim(self._chance.around(0.2), self._chance.between(1.1, 1.6), self._turn_rate)
        self._type(seconds, "MANHOLE")

    def linger(self) -> None:
        """Whatever follows a look up a shaft."""

    def look_ahead(self) -> None:
        self.track.look_ahead(self._turn_rate)

    def _examine(self, defect: Defect, turn: float, seconds: float) -> None:
        chance, track = self._chance, self.track
        track.aim(defect.clock + chance.around(0.1), turn, self._turn_rate)
        rings = defect.form in {"circumferential crack", "offset joint", "open joint"}
        if seconds > 12 and chance.happens(0.7 if rings else 0.15):
            sweep = chance.pick((-1, 1)) * (chance.between(0.8, 2.2) if rings else 0.5)
            track.wait(chance.between(0.5, 2))
            track.aim(defect.clock + sweep, turn, self._turn_rate)
            track.aim(defect.clock, turn, self._turn_rate)
        for _ in range(chance.whole(0, 2) if seconds > 8 else 0):
            track.wait(chance.between(0.3, 1.5))
            track.aim(defect.clock + chance.around(0.12), turn + chance.around(0.1), self._turn_rate / 2)

    def _type(self, seconds: float, text: str) -> float:
        """Hold still while filling in the form; the entry is stamped near the end."""
        logged = self.track.now + seconds * self._chance.between(0.55, 0.97)
        self.captions.append(Caption(logged, logged + self._chance.between(2, 5), text))
        self.track.wait(seconds)
        return logged
