"""Follows one number of the overlay through time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pipesight_services.distance.misreads import Opinion, within_reach
from pipesight_services.distance.ocr import find_lines
from pipesight_services.distance.places import Pictures, Place, numbers_on, with_margins
from pipesight_services.distance.request import Unit
from pipesight_services.distance.spellings import Number
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.video.pictures import Area

_LONGEST_SKIP = 8
"""Pictures. A number that is the same on both sides of so few is not read in between."""
_UNEVEN = 0.15
_NEAR = 2 * STEPS_PER_SECOND
_ABOVE_GAUGES = 10
_UNIT_LOOKS, _UNIT_STRETCH = 5, 1.5
_MOST_PLACES = 3
_SEARCHES, _MOST_FINDS = 2, 6
_SEARCH_TEXT_HEIGHT = 24
_SEARCH_ACROSS, _SEARCH_DOWN, _SEARCH_LINES = 5, 3.5, 3


class Field:
    def __init__(self, pictures: Pictures, step: int, line: Area, number: Number) -> None:
        self.number = number
        """As it was first read, with its label and unit."""
        self.opinions: dict[int, Opinion] = {}
        """By step."""
        self.asked = 0
        """How many pictures it has been followed through."""
        self.lost_for = 0
        """How many of the last runs of pictures it was mostly missing from."""
        self._pictures, self._places = pictures, [Place(line, number)]
        self._latest = (step, number.value)
        self._hits: Counter[Place] = Counter()
        self._searches = 0
        self._units: Counter[Unit | None] = Counter([number.unit])

    @property
    def unit(self) -> Unit | None:
        """From whole lines, or else from most of the tight crops, which show only a short one."""
        if in_lines := next((unit for unit, _ in self._units.most_common() if unit), None):
            return in_lines
        looks = Counter(opinion.unit for opinion in set(self.opinions.values()))
        return next((unit for unit, count in looks.items() if count > max(looks.total() / 2, 2)), None)

    @property
    def looks(self) -> int:
        return len(set(self.opinions.values()))

    def is_spelt_like(self, number: Number) -> bool:
        return self.number.is_written_like(number) and self.number.unit in (None, number.unit)

    def is_this(self, step: int, area: Area, number: Number) -> bool:
        """Captions push one number into another's place, so the place alone does not say."""
        opinion = self.opinions.get(step)
        alike = opinion.value == number.value if opinion else self.number.decimals == number.decimals
        return alike and not self.lost_for and any(place.area.overlap(area) > 0.5 for place in self._places)

    def follow(self, steps: Sequence[int]) -> None:
        self._searches = max(_SEARCHES - self.lost_for, 0)
        self._hits.clear()
        marks = [*range(0, len(steps) - 1, _LONGEST_SKIP), len(steps) - 1]
        self._read(steps[0])
        for first, last in pairwise(marks):
            self._read(steps[last])
            self._fill(steps[first : last + 1])
        self._places.sort(key=lambda place: -self._hits[place])
        if fuller := self._look_for_unit(steps):
            self._respell(*fuller)
            return self.follow(steps)
        self.asked += len(steps)
        found = sum(step in self.opinions for step in steps)
        self.lost_for = 0 if found > len(steps) / 3 else self.lost_for + 1
        return None

    def _look_for_unit(self, steps: Sequence[int]) -> tuple[Area, Number] | None:
        """Small letters run together, so a missing unit is looked for again, drawn out.

        Gives the number anew if it proves to have more decimals before its unit than were first read.
        """
        read = [step for step in steps if step in self.opinions] or steps
        if self.number.decimals and len({self.opinions.get(step) for step in read}) < 2:
            return None
        usual = self._places[0].area
        line = usual._replace(right=usual.right + (2 if self.number.decimals else 3) * usual.height)
        for step in (read[0], read[len(read) // 2]):
            if self.unit is None and self._units.total() < _UNIT_LOOKS:
                numbers = list(numbers_on(self._pictures, step, line, _UNIT_STRETCH))
                self._units[next((one.unit for one in numbers if self.is_spelt_like(one)), None)] += 1
                for one in numbers:
                    longer = one.unit and self.number.decimals < one.decimals <= 2
                    if longer and self._follows_on(step, one.value):
                        return line, one
        return None

    def _respell(self, line: Area, number: Number) -> None:
        if not self.asked or not self.number.decimals:  # Earlier runs cannot be read again. Tenths will do.
            self.opinions.clear()
        self.number, self._places, self._units = number, [Place(line, number)], Counter([number.unit])

    def _fill(self, steps: Sequence[int]) -> None:
        """Both ends have been read."""
        if len(steps) < 3:
            return
        before, after = self.opinions.get(steps[0]), self.opinions.get(steps[-1])
        if before and after and before.value == after.value:
            self.opinions.update(dict.fromkeys(steps[1:-1], before))
            return
        middle = len(steps) // 2
        if (self._read(steps[middle]) or before or after) and not self._is_steady(steps, middle):
            self._fill(steps[: middle + 1])
            self._fill(steps[middle:])

    def _is_steady(self, steps: Sequence[int], middle: int) -> bool:
        """At an even pace, every other second tells all."""
        values = [self.opinions[step].value for step in steps[::middle] if step in self.opinions]
        if len(steps) != 5 or len(values) != 3 or steps[-1] - steps[0] != 4 * STEPS_PER_SECOND:
            return False
        first, second = values[1] - values[0], values[2] - values[1]
        even = abs(first - second) <= _UNEVEN * abs(first + second) + 1.01 * 10**-self.number.decimals
        return even and within_reach(first, 1)

    def _read(self, step: int) -> bool:
        for place in self._places:
            opinion = place.read(self._pictures, step)
            # Away from its usual place, another number may stand in for it.
            if opinion and (place is self._places[0] or self._follows_on(step, opinion.value)):
                self._hits[place] += 1
                break
        else:
            opinion = self._search(step)
        if opinion:
            self.opinions[step], self._latest = opinion, (step, opinion.value)
        return opinion is not None

    def _follows_on(self, step: int, value: float) -> bool:
        """From the latest reading, or from one nearer in time: pictures are not read in order."""
        near = [one for one in range(step - _NEAR, step + _NEAR + 1) if one in self.opinions]
        known = [(one, self.opinions[one].value) for one in near] or [self._latest]
        return any(within_reach(value - was, (step - then) / STEPS_PER_SECOND) for then, was in known)

    def _search(self, step: int) -> Opinion | None:
        """It has grown or shifted along its line, or a caption has pushed it to another."""
        if not self._searches:
            return None
        self._searches -= 1
        for place, opinion in self._sightings(step):
            if self._follows_on(step, opinion.value):
                self._add(place)
                self._units[opinion.unit] += 1
                # A search that pays may be made again, up to a point.
                self._searches += len(self._hits) <= _MOST_FINDS
                return Opinion(opinion.value)
        return None

    def _sightings(self, step: int) -> Iterator[tuple[Place, Opinion]]:
        """What could be this number, likeliest first."""
        usual, lines = self._places[0], []
        for line in self._lines_near(step):
            lines.append(line)
            numbers = filter(self.is_spelt_like, numbers_on(self._pictures, step, line))
            found = [(Place(line, number), Opinion(number.value, number.unit)) for number in numbers]
            yield from sorted(found, key=lambda one: abs(one[0].area.right - usual.area.right))
        # In a whole line it may run into its neighbours. A crop hides their labels, so it must show more.
        for place in map(usual.pushed_to, lines[1:]):
            opinion = place.read(self._pictures, step)
            if opinion and (abs(opinion.value) >= _ABOVE_GAUGES or self.unit is opinion.unit is not None):
                yield place, Opinion(opinion.value, self.unit and opinion.unit)

    def _lines_near(self, step: int) -> Iterator[Area]:
        usual = self._places[0].area
        yield usual.grown(2 * usual.height, 0)
        around = usual.grown(round(_SEARCH_ACROSS * usual.height), round(_SEARCH_DOWN * usual.height))
        found = find_lines(self._pictures.part(step, around), _SEARCH_TEXT_HEIGHT / usual.height)
        lines = [with_margins(line.moved(around.left, around.top)) for line in found]
        others = [
            line for line in lines if abs(line.top - usual.top) > usual.height / 3 or not usual.overlap(line)
        ]
        yield from sorted(others, key=lambda line: abs(line.top - usual.top))[:_SEARCH_LINES]

    def _add(self, place: Place) -> None:
        self._hits[place] += 1
        self._places = [*self._places[: _MOST_PLACES - 1], place]
        if place.area.overlap(self._places[0].area) > 0.5:
            self._places.insert(0, self._places.pop())
