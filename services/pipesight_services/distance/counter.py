"""Finds the counter in a video's overlay and reads it, once a second.

Searching a whole picture costs as much as thirty readings, so that is done only while no counter is known,
and ever more rarely. Every number that could be a distance is followed until one has proved to be it.
"""

import math

import cv2
import numpy as np

from pipesight_services.arrays import Image
from pipesight_services.distance.choice import Candidate, candidates
from pipesight_services.distance.field import Field
from pipesight_services.distance.ocr import find_lines
from pipesight_services.distance.places import Pictures, Place, numbers_on, with_margins
from pipesight_services.distance.request import Unit
from pipesight_services.features.path import CameraPath
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.video.pictures import Area

_RUN = 25
"""Pictures that are read together."""
_SEARCH_PIXELS = 230_000
_LONGEST_WAIT = 8
"""Runs between searches."""
_MOST_LINES, _MOST_FIELDS = 16, 6
_LINE_TRIES, _AVERAGED = 3, 4
_MOST_LOOKS = 75
"""A number that has changed this often and is no counter is a gauge."""
_STANDING_SECONDS = 3
_STROKE_GAIN = 4


class CounterReader:
    """Takes one video's steps in order. Their pictures must stay until `earliest_needed` has passed them."""

    def __init__(self, pictures: Pictures) -> None:
        self._pictures = pictures
        self._paths: list[CameraPath] = []
        self._waiting: list[int] = []
        self._second = -1
        self._last: int | None = None
        self._fields: list[Field] = []
        self._followed: list[Field] = []
        self._leader: Candidate | None = None
        self._barren: list[Area] = []
        """Lines that held no distance, once for each time that they were read."""
        self._searches = self._wait = 0

    def add(self, shown: list[int], path: CameraPath) -> None:
        """`shown` has, for each of the path's rows, the step in which its picture was sampled."""
        for row, step in enumerate(shown):
            self._last = step
            if step // STEPS_PER_SECOND > self._second:
                self._second = step // STEPS_PER_SECOND
                self._waiting.append(step)
            if len(self._waiting) == _RUN:
                self._paths.append(path[: row + 1])
                self._read_run()
                return self.add(shown[row + 1 :], path[row + 1 :])
        return self._paths.append(path)

    def earliest_needed(self) -> int:
        return self._waiting[0] if self._waiting else self._last or 0

    def stands(self, step: int) -> bool:
        """Whether the likeliest counter so far rests around this step."""
        opinions = self._leader.field.opinions if self._leader else {}
        reach = _STANDING_SECONDS * STEPS_PER_SECOND // 2
        near = [opinions[one].value for one in range(step - reach, step + reach + 1) if one in opinions]
        return len(near) > 1 and len(set(near)) == 1

    def flush(self) -> None:
        # The last picture closes the last second.
        if self._last is not None and self._waiting[-1:] != [self._last]:
            self._waiting.append(self._last)
        if self._waiting:
            self._read_run()

    def finish(self) -> tuple[list[tuple[float, float]], Unit | None]:
        """Times with values, and the unit on the screen."""
        ranked = candidates(self._fields, CameraPath.join(self._paths))
        if not ranked:
            return [], None
        readings = list(ranked[0].readings)
        for other in ranked[1:]:  # The same counter, after the overlay's layout has changed.
            alike = ranked[0].field.is_spelt_like(other.field.number)
            first, last = readings[0][0], readings[-1][0]
            beyond = [one for one in other.readings if not first <= one[0] <= last]
            if alike and len(beyond) > 0.8 * len(other.readings):
                readings = sorted([*readings, *beyond], key=lambda reading: reading[0])
        return [(time, opinion.value) for time, opinion in readings], ranked[0].field.unit

    def _read_run(self) -> None:
        steps, self._waiting = self._waiting, []
        for field in self._followed:
            field.follow(steps)
        self._choose()
        self._wait -= 1
        if self._leader and not self._leader.field.lost_for:
            if self._leader.sure:
                self._followed, self._searches, self._wait = [self._leader.field], 0, 0
        elif self._wait <= 0:
            # The end of a run is the likelier to be past an opening card.
            tries = zip((steps[:: -(_RUN // 3)] * 2)[:3], (False, True, False), strict=False)
            for step, faint in [(steps[-1], self._searches % 2 == 1)] if self._searches else tries:
                if not self._leader or self._leader.field.lost_for:
                    self._search(step, steps, faint)
            self._wait = min(2**self._searches, _LONGEST_WAIT)
            self._searches += 1

    def _choose(self) -> None:
        if self._leader and self._leader.sure and not self._leader.field.lost_for:
            return
        lost = self._leader.field if self._leader else None
        self._followed = [one for one in self._followed if one.lost_for < 2 or one is lost]
        self._paths = [CameraPath.join(self._paths)]
        ranked = candidates(self._followed, self._paths[0])
        hopeful = [one.field for one in ranked]
        self._followed = [one for one in self._followed if one in hopeful or one.looks < _MOST_LOOKS]
        self._leader = min(ranked, key=lambda one: one.field.lost_for > 0, default=None)

    def _search(self, step: int, steps: list[int], faint: bool) -> None:
        # Averaging takes the wall away from behind faint text, but blends the lines that captions push.
        others = steps[:: max(len(steps) // _AVERAGED, 1)] if step == steps[-1] else [step]
        picture = self._pictures.picture(step)
        whole = Area(0, 0, picture.shape[1], picture.shape[0])
        picture = _mean([picture, *(self._pictures.part(one, whole) for one in others[-_AVERAGED:])])
        scale = min(math.sqrt(_SEARCH_PIXELS / (picture.shape[0] * picture.shape[1])), 1.5)
        lines = find_lines(_with_bold_strokes(picture) if faint else picture, scale)
        # A running display keeps to the top or the bottom.
        lines.sort(key=lambda line: min(line.top, len(picture) - line.bottom))
        for line in map(with_margins, lines[:_MOST_LINES]):
            if sum(min(line.overlap(one), one.overlap(line)) > 0.7 for one in self._barren) >= _LINE_TRIES:
                continue
            numbers = list(numbers_on(self._pictures, step, line))
            self._barren += [] if numbers else [line]
            for number in numbers:
                area = Place(line, number).area
                known = any(one.is_this(step, area, number) for one in self._followed)
                if not known and len(self._followed) < _MOST_FIELDS:
                    field = Field(self._pictures, step, line, number)
                    field.follow(steps)
                    self._fields.append(field)
                    self._followed.append(field)
            if any(number.named for number in numbers) and self._searches < _LINE_TRIES - 1:
                break
        self._choose()


def _with_bold_strokes(picture: Image) -> Image:
    """Thin, pale lettering on a bright wall would vanish when the picture is shrunk for the search."""
    strokes = cv2.morphologyEx(picture, cv2.MORPH_TOPHAT, np.ones((5, 5), np.uint8))
    return np.asarray(cv2.addWeighted(picture, 0.4, strokes, _STROKE_GAIN, 0))


def _mean(pictures: list[Image]) -> Image:
    return np.asarray(np.sum(pictures, axis=0, dtype=np.uint16) // len(pictures), np.uint8)
