"""What happens in a survey besides driving and inspecting, when the settings ask for it."""

import math
from dataclasses import dataclass

from pipesight_models.simulation.chance import Chance
from pipesight_models.simulation.driving import Operator


@dataclass(frozen=True)
class TrueScene:
    name: str
    start: float
    end: float


class Director:
    """Plays the wanted scenes. Lengths are in radii, and `radius` is in metres."""

    def __init__(self, seed: int, wanted: tuple[str, ...], operator: Operator, radius: float) -> None:
        self._chance = Chance(seed, "scenes")
        self._wanted, self._operator, self._radius = wanted, operator, radius
        self._track = operator.track
        self.played: list[TrueScene] = []

    def before_the_pipe(self) -> float:
        """Returns when the video starts: before the track does."""
        start = 0.0
        for name in ("street", "title-card"):
            if name in self._wanted:
                end, start = start, start - self._chance.whole(5, 10)
                self.played.append(TrueScene(name, start, end))
        return start

    def at_the_start(self, reached: float) -> float:
        """Returns how far the sound pipe that these scenes need reaches."""
        track, speed = self._track, self._operator.speed
        if "reset" in self._wanted:
            # The counter is zeroed a little way in, and the crawler then backs off, below zero.
            reached += 1 / self._radius
            track.drive(reached, speed)
            track.wait(4)
            began = track.now
            track.wait(3)
            track.drive(reached - 0.5 / self._radius, speed)
            self.played.append(TrueScene("reset", began, track.now))
        for name, pace in (("freeze", speed), ("frozen-camera", speed), ("dash", 1.2 / self._radius)):
            if name in self._wanted:
                reached += 1 / self._radius
                track.drive(reached, speed)
                began = track.now
                reached += self._chance.between(3, 5) / self._radius
                track.drive(reached, pace)
                self.played.append(TrueScene(name, began, track.now))
                track.wait(1)
        return reached

    def on_the_way(self, reached: float, stretches_left: int, joint_spacing: float) -> float:
        """Call it before each stretch of sound pipe. Returns how far sound pipe now reaches."""
        due = "wait" in self._wanted and all(scene.name != "wait" for scene in self.played)
        if not (due and self._chance.happens(1 / stretches_left)):
            return reached
        # Operators break off at a landmark, and the picture is then much like that of a faulty joint.
        joint = math.ceil((reached + self._chance.scale(3, 25)) / joint_spacing) * joint_spacing
        self._operator.drive(joint - self._chance.between(0.9, 2.6))
        began = self._track.now
        self._operator.stand(self._chance.scale(20, 50))
        self.played.append(TrueScene("wait", began, self._track.now))
        return joint + 1

    def at_the_end(self) -> None:
        if "pull-back" in self._wanted:
            self._operator.look_ahead()
            began = self._track.now
            self._track.drive(0.0, self._operator.speed * self._chance.between(1.3, 3))
            self.played.append(TrueScene("pull-back", began, self._track.now))

    def survey_manhole(self, seconds: float) -> None:
        began = self._track.now
        if "shaft" in self._wanted:
            self._track.aim(self._chance.around(0.2), self._chance.between(1.2, 1.6), 0.7)
            self._track.wait(self._chance.between(6, 12))
            self._operator.linger()
            self.played.append(TrueScene("shaft", began, self._track.now))
        else:
            self._operator.survey_manhole(seconds)
