"""The numbers in a line of overlay that could be a distance."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from pipesight_services.distance.ocr import Line
from pipesight_services.distance.request import Unit

_DATES_AND_CLOCKS = re.compile(
    r"(?:19|20)\d\d ?([-/.年]) ?\d\d? ?(?:\1|月) ?\d\d?日?"
    r"|(?<![\d.])\d\d? ?([-/.]) ?\d\d? ?\2 ?(?:(?:19|20)\d\d|\d\d)"
    r"|[0-3]\d([-/.])[0-3]\d\3(?:19|20)\d\d"
    r"|(?:[0-2]\d|(?<![a-z\d])\d) ?: ?[0-5]\d ?: ?[0-5]\d(?:[.,]\d{1,3}(?![\d ]*[mf]))?"
    r"|(?<![a-z\d])[0-2]?\d ?: ?[0-5]\d(?![\d.,])"
)
_NUMBER = re.compile(r"(?:([-+]) ?)?(?<!\d)(\d+)(?: ?[.,] ?(\d+))?")
_ZERO_LOOKALIKES = re.compile(r"(?<![a-np-z])[oøθ]+(?=[.,]?\d)|(?<=[\d.,])[oøθ]+(?![a-eg-ln-z])")
_DASH_FOR_POINT = re.compile(r"(?<=\d)[-_](?=\d\d? ?(?:米|'|m(?![a-z])|ft))")
_UNITS = {
    Unit.METERS: re.compile(r" ?(?:米|m(?:et(?:er|re)s?)?(?![a-wyz]))"),
    Unit.FEET: re.compile(r" ?(?:英尺|['`\N{RIGHT SINGLE QUOTATION MARK}\N{PRIME}](?!')|f(?:ee)?t(?![a-z]))"),
}
_OTHER_UNITS = re.compile(
    r" ?(?:[%°\"度]|''|[.,/:]\d|(?:m|ft|米) ?/|(?:mm|cm|in|inch|psi|bar|[km]?pa|deg|fpm|[sxvc])(?![a-z\d]))"
)
_LABEL = re.compile(r"([^\W\d_]+)\d?\.? ?[:=#]? ?$")
_DISTANCE_LABELS = re.compile(r"距|里程|行程|位置|^(?:dist|entf|footage|count|station|meter|pos|lz|weg)")
_OTHER_LABELS = re.compile(
    r"[径长深速角号压温坡宽]|length|l[aä]e?nge|dia|durchm|depth|tiefe|height|width|size|total|speed|incl|neig"
    r"|slope|temp|zoom|^(?:dn|ø|[ud]s|[ud]?s?mh|id)$"
)
_NO_SPACE, _SPACE = 1.15, 1.7
"""From one digit to the next, against the usual."""
_POINT = 0.7
"""A point takes from half a digit's width to a whole one."""
_PLAIN = 0.9
_MOST_DIGITS, _MOST_DECIMALS = 5, 3


@dataclass(frozen=True)
class Number:
    value: float
    decimals: int
    lead: str
    """The sign and the digits before the point."""
    unit: Unit | None
    label: str
    """The word before it."""
    confidence: float
    first: float
    last: float
    """The centres of its end characters, as shares of the line's width."""
    pitch: float
    """From digit to digit."""
    before: tuple[tuple[str, float], ...]
    """The letters and digits to its left, nearest first, with their centres."""

    @property
    def named(self) -> bool:
        return bool(_DISTANCE_LABELS.search(self.label))

    @property
    def padded(self) -> bool:
        return bool(re.match(r"[-+]?0\d", self.lead))

    def is_written_like(self, other: "Number") -> bool:
        """A display keeps its decimals, its width if it pads with zeros, and its habit about a plus."""
        as_wide = not self.padded or len(other.lead) >= min(len(self.lead), 3)
        gains_a_plus = self.lead[0].isdigit() and other.lead[0] == "+" and not other.padded
        return self.decimals == other.decimals and as_wide and not gains_a_plus

    @property
    def could_be_distance(self) -> bool:
        """Bare whole numbers are manholes, diameters and clock hours."""
        marked = self.named or self.unit is not None
        return (marked or self.decimals > 0) and (self.named or not _OTHER_LABELS.search(self.label))


def with_spaces(line: Line) -> Line:
    """The recogniser often leaves out the space between two numbers, but their places still show it."""
    pairs = np.array([found.start() for found in re.finditer(r"(?=\d\d)", line.text)], int)
    gaps = np.diff(line.centres)[pairs]
    points = np.array([found.start() for found in re.finditer(r"(?=\d[.,]\d)", line.text)], int)
    pitches = np.sort([*gaps, *(line.centres[points + 2] - line.centres[points]) / (1 + _POINT)])
    wide = pairs[gaps > _SPACE * pitches[:-1].mean()] + 1 if len(pitches) > 3 else pairs[:0]
    text = "".join(" " * (index in wide) + letter for index, letter in enumerate(line.text))
    return Line(text, np.insert(line.centres, wide, line.centres[wide]), np.insert(line.confidences, wide, 1))


def with_point(line: Line, digits: int, decimals: int) -> Line:
    """Puts back the point, which small lettering loses, if all else is just as the number is known to be."""
    found = re.fullmatch(rf"[^\w.,]*(\d{{{digits}}})[^\d.,]*", line.text)
    if not decimals or not found or line.confidences[slice(*found.span(1))].min() < _PLAIN:
        return line
    at = found.end(1) - decimals
    centres = np.insert(line.centres, at, line.centres[at - 1 : at + 1].mean())
    return Line(f"{line.text[:at]}.{line.text[at:]}", centres, np.insert(line.confidences, at, 1))


def numbers_in(line: Line) -> list[Number]:
    """Dates, clocks, and numbers in units that are no length of pipe, are left out."""
    plain = "".join(unicodedata.normalize("NFKC", letter).lower()[0] for letter in line.text)
    plain = plain.translate(str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}。·", "---.."))
    plain = _ZERO_LOOKALIKES.sub(lambda found: "0" * len(found[0]), plain)
    text = _DASH_FOR_POINT.sub(".", _DATES_AND_CLOCKS.sub(lambda found: "|" * len(found[0]), plain))
    numbers = []
    for found in _NUMBER.finditer(text):
        sign, whole, decimals = found.groups("")
        before, after = text[: found.start()], text[found.end() :]
        part_of_more = before[-1:].isdigit() or re.search(r"\d[.,/]$", before)
        too_long = len(whole) > _MOST_DIGITS or len(decimals) > _MOST_DECIMALS
        ends_a_label = before[-1:].isalpha() and not decimals and after.lstrip()[:1] in (":", "=")
        if part_of_more or ends_a_label or too_long or _OTHER_UNITS.match(after):
            continue
        digits = [index for index in range(*found.span()) if text[index].isdigit()]
        first, last = line.centres[found.start()], line.centres[found.end() - 1]
        others = [index for index in reversed(range(found.start())) if plain[index].isalnum()]
        pitch = float(np.ptp(line.centres[digits]) / max(len(digits) - 1 + _POINT * bool(decimals), 1))
        if re.search(r"\d $", before) and first - line.centres[found.start() - 2] < _NO_SPACE * pitch:
            continue  # The recogniser has split one number, and this is only its end.
        label = _LABEL.search(before)
        numbers.append(
            Number(
                value=float(f"{sign}{whole}.{decimals}") + 0.0,
                decimals=len(decimals),
                lead=sign + whole,
                unit=next((unit for unit, spelt in _UNITS.items() if spelt.match(after)), None),
                label=label[1] if label else "",
                confidence=float(line.confidences[digits].min()),
                first=float(first),
                last=float(last),
                pitch=pitch,
                before=tuple((plain[index], float(line.centres[index])) for index in others[:3]),
            )
        )
    return numbers
