"""Each defect class: first where it sits, which the operator needs, then the shapes that show it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipesight_models.simulation import decals, joint_growths
from pipesight_models.simulation.camera import outward
from pipesight_models.simulation.chance import Chance, to_bytes
from pipesight_models.simulation.materials import DIRT_COLOURS, skin
from pipesight_models.simulation.side_pipes import SidePipe, lining
from pipesight_models.simulation.solids import PLATE_SIZE, Lump, Plate
from pipesight_models.simulation.view import Shape
from pipesight_services.arrays import Array

LABEL_SHARES = {
    "rupture": 32,
    "lateral": 22,
    "obstacle": 7,
    "deposition": 7,
    "misalignment": 8,
    "disconnect": 7,
    "intrusion": 10,
    "deformation": 7,
}
ROUGH_LABEL_SHARES = LABEL_SHARES | {"intrusion": 26, "deposition": 13, "misalignment": 13}


@dataclass(frozen=True)
class Defect:
    label: str
    form: str
    z: float
    """Its middle."""
    length: float
    clock: float

    @property
    def near(self) -> float:
        return self.z - self.length / 2

    @property
    def far(self) -> float:
        return self.z + self.length / 2

    @property
    def on_wall(self) -> bool:
        """Best seen by turning the camera, rather than from down the pipe."""
        return self.label in {"rupture", "lateral"}

    def shapes(self, chance: Chance, wall_colour: Array) -> list[Shape]:
        return _FORMS[self.label][self.form].build(self, chance, wall_colour)


@dataclass(frozen=True)
class _Form:
    build: Callable[[Defect, Chance, Array], list[Shape]]
    lengths: tuple[float, float]
    clocks: tuple[float, float] = (-2.1, 2.1)
    at_joint: bool = False
    share: float = 1.0
    rough: bool = False
    """Only rough surveys have it."""


def place_defect(
    chance: Chance, label: str, earliest: float, joint_spacing: float, rough: bool = False
) -> Defect:
    """A defect that starts at `earliest` or, if it belongs to a joint, at the next joint."""
    name = chance.weighted(
        {name: form.share for name, form in _FORMS[label].items() if rough or not form.rough}
    )
    form = _FORMS[label][name]
    length = chance.between(*form.lengths)
    z = math.ceil(earliest / joint_spacing) * joint_spacing if form.at_joint else earliest + length / 2
    return Defect(label, name, z, length, chance.between(*form.clocks))


def _crack(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    return [
        decals.crack(chance, defect.z, defect.clock, defect.length, defect.form == "circumferential crack")
    ]


def _hole(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    return [decals.hole(chance, defect.z, defect.clock, defect.length)]


def _lateral(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    protrudes, radius = defect.form == "protruding", defect.length / 2
    other = chance.pick(((215, 215, 210), (180, 115, 75), (140, 140, 140), (120, 185, 160)))
    colour = chance.tint(other if protrudes or chance.happens(0.4) else wall_colour.tolist())
    rim = skin(chance, colour * chance.between(0.9 if protrudes else 0.5, 1.25), chance.scale(0.04, 0.35))
    mouth = math.sqrt(1 - (radius + 0.05) ** 2) - chance.between(0.02, 0.3) if protrudes else None
    inside = lining(chance, colour * chance.between(0.4, 1), chance.scale(0.03, 0.25))
    thickness = 0.05 if protrudes else chance.between(0.03, 0.13)
    return [
        decals.stain(chance, defect.z, defect.clock, radius * 3.2, radius * chance.between(3, 5)),
        SidePipe(defect.z, defect.clock, radius, 6.0, inside, rim, thickness, mouth),
    ]


def _rubble(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    stones: list[Shape] = []
    colour, size = chance.pick(DIRT_COLOURS), chance.between(0.3, 0.6)
    for stone in range(chance.whole(1, 4)):
        radii = (size * chance.between(0.8, 1.5), size * chance.between(0.6, 1), size)
        surface = skin(chance, chance.tint(colour) * 1.15, chance.between(0.12, 0.3))
        z, clock = (
            defect.z + chance.around(0.25 * bool(stone)),
            defect.clock + chance.around(0.4 * bool(stone)),
        )
        stones.append(Lump(z, clock, 0.95 - radii[1] * 0.25, radii, surface, chance.between(0.5, 1.2)))
        size *= chance.between(0.6, 0.9)
    return stones


def _silt(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    surface = skin(chance, chance.tint(chance.pick(DIRT_COLOURS)), chance.between(0.15, 0.38))
    radii = (chance.between(1.4, 3), chance.between(0.28, 0.52), defect.length * 0.6)
    return [Lump(defect.z, defect.clock, 1.0, radii, surface, chance.between(0.2, 0.7))]


def _bulge(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    radii = (chance.between(0.8, 2.4), chance.between(0.3, 0.6), defect.length * 0.7)
    clocks = [defect.clock, defect.clock + math.pi][: chance.pick((1, 1, 2))]
    return [Lump(defect.z, clock, 1.05, radii, None) for clock in clocks]


def _crossing_pipe(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    colour = chance.pick(((150, 90, 55), (60, 58, 55), (190, 190, 185), (190, 160, 70)))
    radius, surface = defect.length / 2, skin(chance, chance.tint(colour), chance.scale(0.05, 0.3), 0.7)
    return [Lump(defect.z, defect.clock, radius + chance.between(0.25, 0.5), (6.0, radius, radius), surface)]


def _plate(z: float, chance: Chance, colour: Array, roughness: float, opacity: Array) -> Plate:
    picture = np.tile(skin(chance, colour, roughness), (2, 2, 1))
    picture[..., 3] = opacity
    return Plate(z, picture)


def _end_face(defect: Defect, chance: Chance, wall_colour: Array, shift: float, bore: float) -> Plate:
    """The end of the next pipe, whose bore is moved away from the defect's clock position."""
    out_x, out_y = outward(defect.clock)
    span = np.linspace(-1, 1, PLATE_SIZE, dtype=np.float32)
    distance = np.hypot(span[None] + shift * out_x, span[:, None] + shift * out_y)
    colour = (wall_colour * 0.7 + 55) * chance.between(0.75, 1.3)
    plate = _plate(defect.z, chance, colour, chance.scale(0.04, 0.2), to_bytes(distance - bore + 0.01, 12750))
    # Beyond the wall's thickness lies the socket's shadow.
    plate.picture[distance > bore + chance.between(0.12, 0.3), :3] //= 3
    return plate


def _offset_joint(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    gap = decals.open_joint(chance, defect.z, defect.clock + math.pi, chance.between(0.08, 0.35), 0.7)
    return [gap, _end_face(defect, chance, wall_colour, chance.between(0.12, 0.42), 1.0)]


def _open_joint(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    gap = decals.open_joint(chance, defect.z, defect.clock, defect.length, chance.between(0, 0.5))
    return [gap, _end_face(defect, chance, wall_colour, chance.between(0, 0.04), chance.between(0.9, 0.96))]


def _sealing_ring(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    opacity = joint_growths.sealing_ring(chance, defect.clock, (0.6, 1.6), (0.15, 0.9), (8, 22))
    colour = chance.tint(chance.pick(((35, 33, 32), (35, 33, 32), (75, 55, 45), (200, 195, 190))))
    return [_plate(defect.z, chance, colour, 0.15, opacity)]


def _slipped_seal(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    opacity = joint_growths.sealing_ring(chance, defect.clock, (0.25, 1.2), (0.03, 0.16), (6, 18))
    return [_plate(defect.z, chance, chance.tint((chance.pick((35, 70, 190, 235)),) * 3), 0.15, opacity)]


def _roots(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    colour = chance.tint(chance.pick(((60, 45, 30), (130, 100, 65), (210, 190, 150))))
    return [_plate(defect.z, chance, colour, 0.25, joint_growths.roots(chance, defect.clock))]


def _encrustation(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    colour = chance.tint(chance.pick(((225, 220, 200), (200, 130, 60), (90, 70, 50))))
    return [
        decals.stain(chance, defect.z - 0.1, defect.clock, 0.6, chance.between(1, 3)),
        _plate(defect.z, chance, colour, 0.25, joint_growths.crust(chance, defect.clock)),
    ]


def _slight_offset(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    return [_end_face(defect, chance, wall_colour, chance.between(0.06, 0.14), 1.0)]


def _spalling(defect: Defect, chance: Chance, wall_colour: Array) -> list[Shape]:
    return [decals.spalling(chance, defect.z, defect.clock, defect.length)]


_INVERT = (math.pi - 0.3, math.pi + 0.3)
_ANYWHERE = (-math.pi, math.pi)
_FORMS = {
    "rupture": {
        "lengthwise crack": _Form(_crack, (1.3, 3.5), share=4),
        "circumferential crack": _Form(_crack, (1.0, 1.4), share=4),
        "hole": _Form(_hole, (0.7, 1.7), share=2),
        "spalling": _Form(_spalling, (0.6, 2.0), share=1.5, rough=True),
        "chipped joint": _Form(_hole, (0.35, 0.6), at_joint=True, rough=True),
    },
    "lateral": {
        "flush": _Form(_lateral, (0.7, 1.5), (-1.7, 1.7), share=3),
        "protruding": _Form(_lateral, (0.6, 1.1), (-1.7, 1.7), share=2),
    },
    "obstacle": {"rubble": _Form(_rubble, (0.7, 1.0), _INVERT)},
    "deposition": {
        "silt": _Form(_silt, (2.0, 4.5), _INVERT),
        "encrustation": _Form(_encrustation, (0.2, 0.4), at_joint=True, rough=True),
    },
    "deformation": {"bulge": _Form(_bulge, (1.2, 2.6), (-1.3, 1.3))},
    "misalignment": {
        "offset joint": _Form(_offset_joint, (0.2, 0.3), _ANYWHERE, at_joint=True),
        "slight offset": _Form(_slight_offset, (0.2, 0.3), _ANYWHERE, at_joint=True, rough=True),
    },
    "disconnect": {"open joint": _Form(_open_joint, (0.25, 0.7), _ANYWHERE, at_joint=True)},
    "intrusion": {
        "crossing pipe": _Form(_crossing_pipe, (0.2, 0.55), (-0.9, 0.9)),
        "sealing ring": _Form(_sealing_ring, (0.1, 0.2), (-1.5, 1.5), at_joint=True),
        "slipped seal": _Form(_slipped_seal, (0.1, 0.2), at_joint=True, share=2, rough=True),
        "roots": _Form(_roots, (0.1, 0.3), (-1.6, 1.6), at_joint=True, share=2, rough=True),
    },
}
