"""What a recording shows before the pipe: a title card, and the street."""

import cv2
import numpy as np

from pipesight_models.simulation.chance import Chance, to_bytes
from pipesight_models.simulation.fonts import lettering
from pipesight_services.arrays import Image

_CARD = ("CCTV SEWER SURVEY", "Date: 14.03.2021", "From MH 10234 to MH 10235", "DN 300  Length: 42.50 m")
_PAINTS = ((170, 80, 60), (215, 205, 180), (120, 125, 135), (230, 230, 225), (60, 90, 150), (190, 40, 35))


def title_card(seed: int, width: int, height: int) -> Image:
    chance = Chance(seed, "title card")
    paper = np.array(chance.pick(((10, 10, 10), (20, 40, 150), (235, 235, 235), (30, 110, 100))))
    shading = 1 - chance.pick((0, 0.4)) * np.linspace(0, 1, height)[:, None, None]
    card = np.broadcast_to(paper * shading, (height, width, 3)).astype(np.uint8, order="C")
    ink, pitch = (20 if paper.min() > 128 else 240), height // 11
    cv2.rectangle(card, (pitch // 2, pitch // 2), (width - pitch // 2, height - pitch // 2), (ink,) * 3, 2)
    cv2.circle(card, (width - 2 * pitch, height - 2 * pitch), pitch, chance.pick(_PAINTS), pitch // 3 + 1)
    for row, line in enumerate(_CARD):
        letters = lettering(line, None, pitch)[:, : width - 2 * pitch]
        card[(1 + 2 * row) * pitch :, pitch:][:pitch, : letters.shape[1]][letters > 127] = ink
    return card


class Street:
    """Houses, trees and a road in daylight, from a camera that is being carried."""

    def __init__(self, seed: int, width: int, height: int) -> None:
        chance = Chance(seed, "street")
        self._size = (width, height)
        horizon = round(height * chance.between(0.45, 0.65))
        view = np.full((height, 2 * width, 3), chance.pick(((150, 190, 240), (225, 230, 235))), np.uint8)
        view[horizon:] = chance.whole(70, 130)
        for left in range(0, 2 * width, width // 3):
            top, right = round(horizon * chance.between(0.15, 0.6)), left + width // 4
            view[top:horizon, left:right] = chance.pick(_PAINTS)
            for row in range(top + height // 30, horizon - height // 12, height // 8):
                for column in range(left + width // 50, right - width // 20, width // 13):
                    view[row : row + height // 14, column : column + width // 25] = (45, 55, 70)
            cv2.circle(view, (right + width // 24, horizon - height // 8), height // 9, (60, 120, 45), -1)
        for foot in (0, width, 2 * width):
            cv2.line(view, (width, horizon), (foot, height), (225, 225, 215), height // 80 + 1)
        cv2.ellipse(
            view, (width * 3 // 4, height * 7 // 8), (width // 7, height // 14), 0, 0, 360, (25,) * 3, -1
        )
        self._view = to_bytes(view * (1 + 0.06 * chance.fractal(view.shape[:2], height / 20))[..., None])

    def photograph(self, time: float) -> Image:
        width, height = self._size
        turn = cv2.getRotationMatrix2D((width, height / 2), 5 * np.sin(1.3 * time), 1.15)
        turn[0, 2] -= width * (0.5 + 0.35 * np.sin(0.5 * time))
        return cv2.warpAffine(self._view, turn, self._size, borderMode=cv2.BORDER_REFLECT)
