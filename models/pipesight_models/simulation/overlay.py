"""The text that inspection software burns into the picture."""

import cv2
import numpy as np

from pipesight_models.simulation.chance import Chance
from pipesight_services.arrays import Array, Image

METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048}
_COUNTER_FORMATS = {
    "m": ("{:.2f} m", "{:.1f} m", "{:06.2f}m", "LZ1: {:+.2f} m", "Dist: {:.2f}m"),
    "ft": ("{:.1f} ft", "{:05.1f} FT", "{:06.1f}'", "{:.1f} ft."),
}
_STREETS = ("MILL LANE", "Station Rd", "OAK AVE", "Harbour St", "CANAL ST", "Elm Close")
_REMARKS = ("WATER LEVEL 5%", "GENERAL PHOTO", "MATERIAL CHANGE", "JOINT OK", "GENERAL OBSERVATION")


def remark(chance: Chance) -> str:
    """A caption that reports no defect."""
    return chance.pick(_REMARKS)


class Overlay:
    def __init__(self, seed: int, width: int, height: int) -> None:
        chance = Chance(seed, "overlay")
        self.unit = chance.pick(("m", "ft"))
        self._counter_format = chance.pick(_COUNTER_FORMATS[self.unit])
        self._shows_captions = chance.happens(0.55)
        self._line_height = max(6, round(min(height, width * 0.8) * chance.between(0.038, 0.058)))
        self._colour = chance.weighted({(240, 240, 240): 7, (240, 230, 70): 1, (90, 235, 110): 1})
        self._on_black = chance.happens(0.35)
        self._bold = chance.happens(0.5)
        self._stretch = chance.between(0.9, 1.3)
        self._margin = chance.between(0.03, 0.09)
        self._glyphs: dict[str, tuple[Array, Array]] = {}
        corners = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)]
        self._counter_at, *others = (corners[index] for index in chance.generator.permutation(4))
        self._caption_at = (chance.pick((0.0, 0.5)), chance.pick((0.25, 0.5, 0.78)))
        start = chance.whole(100, 9000)
        notes = (
            f"MH{start} > MH{start + 1}",
            f"{chance.whole(1, 28):02}/{chance.whole(1, 12):02}/{chance.whole(2008, 2025)}",
            chance.pick(_STREETS),
        )
        self._notes = [(note, at) for note, at in zip(notes, others, strict=True) if chance.happens(0.6)]

    def counter(self, metres: float) -> str:
        return self._counter_format.format(metres / METRES_PER_UNIT[self.unit])

    def draw(self, picture: Image, metres: float, caption: str | None, time: float = 0.0) -> None:
        lines = [*self._notes, (self.counter(metres), self._counter_at)]
        if caption and self._shows_captions:
            lines.append((caption, self._caption_at))
        self._glyphs = {text: self._glyphs.get(text) or self._set(text) for text, _ in lines}
        for text, (across, down) in lines:
            ink, see_through = self._glyphs[text]
            top = self._position(down, picture.shape[0], ink.shape[0])
            left = self._position(across, picture.shape[1], ink.shape[1])
            area = picture[top : top + ink.shape[0], left : left + ink.shape[1]]
            fits = np.s_[: area.shape[0], : area.shape[1]]
            area[:] = cv2.add(cv2.multiply(area, see_through[fits], scale=1 / 255), ink[fits])

    def _position(self, share: float, room: int, size: int) -> int:
        return max(0, round(room * self._margin + share * (room * (1 - 2 * self._margin) - size)))

    def _set(self, text: str) -> tuple[Array, Array]:
        """A line's coloured ink, and how much of the picture shows through behind it."""
        thickness = 2 if self._bold else 1
        (width, _), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 1, thickness)
        letters: Array = np.zeros((36, width + 12), np.uint8)
        cv2.putText(letters, text, (6, 27), cv2.FONT_HERSHEY_SIMPLEX, 1, (255,), thickness, cv2.LINE_AA)
        backing = (
            np.full_like(letters, 255) if self._on_black else cv2.dilate(letters, np.ones((5, 5), np.uint8))
        )
        size = (round(letters.shape[1] * self._stretch * self._line_height / 36), self._line_height)
        letters, backing = (
            cv2.resize(mask, size, interpolation=cv2.INTER_AREA) for mask in (letters, backing)
        )
        ink = cv2.merge([cv2.convertScaleAbs(letters, alpha=value / 255) for value in self._colour])
        return ink, cv2.merge([255 - backing] * 3)
