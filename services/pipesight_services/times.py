"""Times in a video, as people and spreadsheets spell them."""

import re

_SECONDS = r"(\d{1,12}(?:[.,]\d+)?)"
_SPELLINGS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?:(?:(\d{{1,9}}):)?(\d{{1,9}}):(?=[0-5]\d(?!\d)))?{_SECONDS} ?(?:s|secs?|seconds?)?",
        r"(\d\d?)\.([0-5]\d)\.([0-5]\d)",
        rf"(?=\d)(?:(\d{{1,9}}) ?h ?)?(?:(\d{{1,9}}) ?(?:min|m|') ?)?(?:{_SECONDS} ?(?:sec|s|\"|''))?",
    )
)
# A spreadsheet shows a bare time on its day zero, and perhaps on a twelve-hour clock.
_DAY_ZERO = re.compile(
    r"^(?:(?:1899|190[04])[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:1899|190[04]))[ t](?=\d+:)"
)
_HALF_DAY = re.compile(r"(1[0-2]|0?\d)(:\d\d:[\d.,]+) ?([ap])m")


def parse_seconds(text: str) -> float | None:
    text = _DAY_ZERO.sub("", " ".join(text.casefold().split()))
    if half := _HALF_DAY.fullmatch(text):
        text = f"{int(half[1]) % 12 + 12 * (half[3] == 'p')}{half[2]}"
    if not (time := next(filter(None, (one.fullmatch(text) for one in _SPELLINGS)), None)):
        return None
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in time.groups("0"))
    return hours * 3600 + minutes * 60 + seconds
