"""Where on the screen a number stands, and how it is read there for little."""

from __future__ import annotations

import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from copy import copy
from typing import Protocol

import cv2
import numpy as np

from pipesight_services.arrays import Image
from pipesight_services.distance.misreads import Opinion
from pipesight_services.distance.ocr import LINE_HEIGHT, Line, read_line
from pipesight_services.distance.spellings import Number, numbers_in, with_point, with_spaces
from pipesight_services.video.pictures import Area

_LEAST_CONFIDENCE, _DOUBTFUL, _SECOND_STRETCH = 0.6, 0.8, 1.3
_READ_PITCH = 19
"""Pixels for a digit. Narrower, and the recogniser runs equal digits together."""
_LEFT_ROOM, _LEAST_ROOM, _RIGHT_ROOM = 1.7, 1.25, 1.1
"""In digits, from the centres of the end characters. A new leading digit or a minus must show."""
_LEAST_COLOUR = 20
_LONGEST_LINE = 1600


class Pictures(Protocol):
    def picture(self, step: int) -> Image: ...

    def part(self, step: int, area: Area) -> Image: ...


class Place:
    def __init__(self, line: Area, number: Number) -> None:
        self._decimals, self._digits = number.decimals, len(number.lead.lstrip("+-")) + number.decimals
        self._pitch = min(max(number.pitch * line.width, 0.3 * line.height), 1.2 * line.height)
        room = _left_room(number, self._pitch / line.width) * line.width
        self._left_room = min(room, _LEFT_ROOM * self._pitch)
        left = line.left + number.first * line.width - room
        right = line.left + number.last * line.width + _RIGHT_ROOM * self._pitch
        self.area = Area(round(left), line.top, max(round(right), round(left) + 2), line.bottom)
        self._known: deque[tuple[Image, Opinion | None]] = deque(maxlen=4)

    def pushed_to(self, line: Area) -> Place:
        """The same columns of another line."""
        place, down = copy(self), (line.top + line.bottom - self.area.top - self.area.bottom) // 2
        place.area, place._known = self.area.moved(0, down), deque(maxlen=self._known.maxlen)
        return place

    def read(self, pictures: Pictures, step: int) -> Opinion | None:
        """The same pixels give the same opinion, without a second look."""
        part = pictures.part(step, self.area)
        smooth = cv2.blur(part, (2, 2))
        noise = min(max(0.2 * (int(smooth.max()) - int(smooth.min())), 8), 36)
        for earlier, opinion in self._known:
            if cv2.norm(earlier, smooth, cv2.NORM_INF) < noise:
                return opinion
        opinion, confidence = self._recognise(part)
        if 0 < confidence < _DOUBTFUL:  # Thin strokes come out differently when they are drawn out.
            looks = (opinion, confidence), self._recognise(part, _SECOND_STRETCH)
            opinion, confidence = max(looks, key=lambda look: look[1])
        if confidence < _LEAST_CONFIDENCE and (ink := _coloured_ink(part)) is not None:
            opinion, confidence = self._recognise(ink)
        opinion = opinion if confidence >= _LEAST_CONFIDENCE else None
        self._known.appendleft((smooth, opinion))
        return opinion

    def _recognise(self, part: Image, stretch: float = 1.0) -> tuple[Opinion | None, float]:
        width = self.area.width
        line = read_line(part, round(stretch * width * _READ_PITCH / self._pitch))
        line = with_point(line, self._digits, self._decimals)
        units = [number.unit for number in numbers_in(line)]
        # What follows the last decimal is the unit, cut in half, which may pass for a digit.
        if self._decimals and (end := re.search(rf"\d ?[.,] ?\d{{{self._decimals}}}", line.text)):
            line = Line(line.text[: end.end()], line.centres, line.confidences)
        if not self._decimals and re.search(r"\d[.,。]", line.text):
            return None, 0.0  # Its decimals were missed when it was found.
        for number in numbers_in(line):
            # A number that has grown to the edge may go on beyond it.
            whole = (
                number.first * width > 0.6 * self._left_room and (1 - number.last) * width > 0.4 * self._pitch
            )
            if whole and number.decimals == self._decimals:
                return Opinion(number.value, units[0] if units else None), number.confidence
        return None, 0.0


def _left_room(number: Number, pitch: float) -> float:
    """The crop takes no digit of another number, and cuts no letter: half of one reads as a 1 or a 5."""
    room = _LEFT_ROOM * pitch
    for letter, centre in number.before:
        half = pitch * (1.0 if unicodedata.east_asian_width(letter) == "W" else 0.6)
        near, far = number.first - centre - half, number.first - centre + half
        if letter.isdigit() or room > near >= _LEAST_ROOM * pitch:
            return max(min(room, near), 0.6 * pitch)
        if room > near:
            return max(room, far)
    return room


def with_margins(line: Area) -> Area:
    """A unit or a sign that stands a little apart is often left out of the line."""
    return Area(line.left - line.height // 2, line.top, line.right + line.height, line.bottom)


def numbers_on(pictures: Pictures, step: int, line: Area, stretch: float = 1.0) -> Iterator[Number]:
    """Those that could be a distance."""
    width = min(round(stretch * line.width * LINE_HEIGHT / line.height), _LONGEST_LINE)
    for number in numbers_in(with_spaces(read_line(pictures.part(step, line), width))):
        if number.could_be_distance and number.confidence >= _LEAST_CONFIDENCE * (1 - number.named / 2):
            yield number


def _coloured_ink(part: Image) -> Image | None:
    """Text that is as bright as the wall, drawn by its colour alone. None if nothing has much colour."""
    chroma = cv2.cvtColor(part, cv2.COLOR_RGB2YCrCb)[..., 1:].astype(np.float32)
    apart = np.linalg.norm(chroma - np.median(chroma, axis=(0, 1)), axis=2)
    if apart.max() < _LEAST_COLOUR:
        return None
    grey = cv2.cvtColor(part, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.merge([cv2.convertScaleAbs(apart * 200 / apart.max() + grey * 0.2)] * 3))
