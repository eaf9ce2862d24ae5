"""Overlays as different makers draw them: any font, place, language and spelling, among other numbers."""

from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from pipesight_models.simulation.chance import Chance
from pipesight_models.simulation.fonts import can_write, lettering
from pipesight_models.simulation.overlay import METRES_PER_UNIT
from pipesight_models.simulation.phrases import LANGUAGES
from pipesight_services.arrays import Image

_LEAST_LINE = 14
"""Pixels. Its digits are eight high, which a person can just read."""
_COUNTER = "{counter}"
_COLOURS = {(240, 240, 240): 10, (240, 230, 70): 2, (90, 235, 110): 2, (235, 40, 40): 1, (15, 15, 15): 1}


class VariedOverlay:
    def __init__(self, seed: int, width: int, height: int, fonts: tuple[Path, ...]) -> None:
        chance = self._chance = Chance(seed, "varied overlay")
        fitting = {
            name: [font for font in fonts if can_write(font, one.letters)] for name, one in LANGUAGES.items()
        }
        self.language = chance.pick([name for name in LANGUAGES if fitting[name]] or ["English"])
        self.font = chance.pick(fitting[self.language]) if fitting[self.language] else None
        words = LANGUAGES[self.language]
        self.unit = chance.pick(list(words.counters))
        self.spelling = chance.pick(words.counters[self.unit])
        self._point = "," if chance.happens(words.decimal_comma) else "."
        self._line_height = max(_LEAST_LINE, round(min(height, width * 0.8) * chance.between(0.036, 0.065)))
        self._colour = chance.weighted(_COLOURS)
        self._backing = chance.weighted({"panel": 3, "outline": 5, "none": 2})
        self._stretch, self._margin = chance.between(0.85, 1.25), chance.between(0.01, 0.08)
        self._began = datetime(2010, 1, 1) + timedelta(seconds=chance.between(0, 4e8))
        first = chance.whole(10_000, 99_000)
        self._facts = {"first": first, "second": first + 1, "length": chance.between(8, 70)}
        self._facts["diameter"] = chance.pick((200, 300, 450, 600))
        self._last = (0.0, 0.0)

        # The first block holds the counter. Each other item joins its line, its block or another block.
        places = [(across, down) for across in (0.0, 0.5, 1.0) for down in (0.0, 1.0)]
        self._places = [places[index] for index in chance.generator.permutation(len(places))]
        self._blocks: list[list[str]] = [[_COUNTER], []]
        self._places[1] = (self._places[1][0], 1 - self._places[0][1])
        items = [chance.pick(words.dates), "%H:%M:%S", *words.notes, chance.pick(words.gauges)]
        for item in (item for item in items if chance.happens(0.55)):
            block = self._blocks[chance.happens(0.6)]
            row = next((index for index, line in enumerate(block) if _COUNTER in line), None)
            if row is not None and len(block[row]) < 24 and len(item) < 16 and chance.happens(0.7):
                block[row] = "  ".join((item, block[row])[:: chance.pick((1, -1))])
            else:
                block.insert(chance.whole(0, len(block)), item)
        self._captions = chance.pick(("none", "apart", "push", "push"))

    def counter(self, metres: float) -> str:
        return self.spelling.format(metres / METRES_PER_UNIT[self.unit]).replace(".", self._point, 1)

    def draw(self, picture: Image, metres: float, caption: str | None, time: float = 0.0) -> None:
        speed = abs(metres - self._last[1]) / max(time - self._last[0], 0.01)
        self._last = (time, metres)
        now, slope = self._began + timedelta(seconds=time), 1.5 * np.sin(2.3 * metres) + np.sin(7 * metres)
        fields = {**self._facts, "counter": self.counter(metres), "speed": min(speed, 2), "slope": slope}
        blocks = [
            [now.strftime(line.replace("}%", "}%%")).format(**fields) for line in block]
            for block in self._blocks
        ]
        if caption and self._captions == "push":
            blocks[0].insert(len(blocks[0]) * int(self._places[0][1]), caption)
        elif caption and self._captions == "apart":
            self.write(picture, [caption], (0.5, 0.5))
        for lines, place in zip(blocks, self._places, strict=False):
            self.write(picture, lines, place)

    def write(self, picture: Image, lines: list[str], place: tuple[float, float]) -> None:
        """`place` runs from (0, 0) at the top left to (1, 1)."""
        height, width = picture.shape[:2]
        room = round(width * (1 - 2 * self._margin))
        top = height * self._margin + place[1] * (
            height * (1 - 2 * self._margin) - len(lines) * self._line_height
        )
        for row, line in enumerate(lines):
            letters = lettering(line, self.font, self._line_height)
            length = min(round(letters.shape[1] * self._stretch), room)
            letters = cv2.resize(letters, (length, self._line_height))
            left = round(width * self._margin + place[0] * (room - length))
            area = picture[max(round(top), 0) + row * self._line_height :, left:][: len(letters), :length]
            letters = letters[: area.shape[0], : area.shape[1], None]
            if not area.size:
                return
            behind = 235 if max(self._colour) < 100 else 0
            if self._backing == "panel":
                area[:] = behind
            elif self._backing == "outline":
                outline = cv2.dilate(letters, np.ones((3, 3), np.uint8))[..., None] / 255
                area[:] = area + (behind - area.astype(np.float32)) * outline
            area[:] = area + (np.array(self._colour) - area) * (letters / 255)
