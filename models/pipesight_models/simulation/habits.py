"""The operator of a rough survey, whose driving says less about where the defects are."""

import math

from pipesight_models.simulation.chance import Chance
from pipesight_models.simulation.driving import Operator
from pipesight_models.simulation.overlay import remark

_PAUSES = {"plain": 30, "hesitate": 22, "interrupted": 20, "creep": 12, "zoom": 6, "back off": 10}


class RoughOperator(Operator):
    mean_leg = 65.0

    def __init__(self, chance: Chance, radius: float, joint_spacing: float) -> None:
        super().__init__(chance, radius)
        self.speed *= chance.scale(0.6, 1.5)
        self._turns_to_wall = chance.between(0.45, 1)
        self._turns_to_others = chance.between(0, 0.45)
        self._joint_spacing = joint_spacing
        self._checks_joints = chance.pick((0.0, 0.15, 0.5))
        self._unsteady = chance.pick((0.0, 0.2, 0.5))
        self._joint: float | None = None

    def set_up(self) -> float:
        """The cable is paid out and the counter set, a little way in."""
        if not self._chance.happens(0.25):
            return 0.0
        self.drive(self.track.z + self._chance.between(1, 8))
        self.stand(self._chance.between(8, 40))
        return self.track.z

    def drive(self, z: float) -> None:
        chance, track = self._chance, self.track
        while z - track.z > 6 and chance.happens(self._unsteady):
            track.drive(chance.between(track.z + 1, z - 4), self.speed * chance.scale(0.6, 1.6))
            track.wait(chance.scale(0.1, 2))
        super().drive(z)

    def pull_up(self, z: float) -> float:
        if self._chance.happens(self._checks_joints):
            self._joint = math.ceil((z + 2) / self._joint_spacing) * self._joint_spacing
            z = self._joint - self._chance.between(0.3, 2)
        return super().pull_up(z)

    def idle(self, seconds: float) -> None:
        chance, track = self._chance, self.track
        if self._joint is not None:
            self._check_joint(self._joint - track.z)
            self._joint = None
            return
        pause = chance.weighted(_PAUSES)
        if pause == "plain":
            super().idle(seconds)
        elif pause == "hesitate":
            track.wait(chance.between(1, 4))
        elif pause == "interrupted":
            self.stand(chance.between(18, 60))
        elif pause == "creep":
            track.drive(track.z + 1, 1 / seconds)
        elif pause == "zoom":
            track.zoom(chance.between(1.3, 2.2))
            track.wait(chance.between(0.5, 3))
            track.zoom(1)
        else:
            track.drive(track.z - chance.between(0.3, 1), self.speed * 0.6)
            track.wait(chance.between(0.5, 3))

    def survey_manhole(self, seconds: float) -> None:
        chance = self._chance
        for _ in range(chance.whole(0, 2)):
            self.track.aim(chance.around(0.9), chance.between(0.7, 1.7), self._turn_rate)
            self.track.wait(chance.between(0.5, 5))
        super().survey_manhole(seconds)

    def linger(self) -> None:
        if self._chance.happens(0.6):
            self.survey_manhole(self._chance.scale(3, 25))

    def _check_joint(self, ahead: float) -> None:
        """A look at a joint that proves sound, so that nothing is typed."""
        chance, track = self._chance, self.track
        if ahead < 1.2:
            clock, turn = chance.between(-2, 2), math.atan2(1, ahead)
            track.aim(clock, turn, self._turn_rate)
            track.aim(clock + chance.around(1.5), turn, self._turn_rate)
        track.wait(chance.between(0.5, 4))
        track.look_ahead(self._turn_rate)

    def stand(self, seconds: float) -> None:
        """The cable tugs at a standing crawler, and captions come and go."""
        chance, track = self._chance, self.track
        spells = chance.whole(1, 3)
        for spell in range(spells):
            if spell and chance.happens(0.6):
                track.drive(track.z + chance.around(0.08), self.speed * 0.3)
            if chance.happens(0.5):
                self._type(seconds / spells, remark(chance))
            else:
                track.wait(seconds / spells)
