"""Holes that the recorder itself has declared, because it lost the camera or had to drop frames."""

import json

from pipesight_services.errors import InputError
from pipesight_services.video.container import MAX_HOURS
from pipesight_services.video.coverage import Gap, GapReason
from pipesight_services.video.info import HOLES_TAG

_VERSION = 1


def declared_holes(tag: str | None) -> list[Gap]:
    """In order. A tag that cannot be read is refused: to ignore it would call the holes seen."""
    if tag is None:
        return []
    try:
        fields = json.loads(tag)
        if fields["version"] != _VERSION:
            raise ValueError(f"version {fields['version']!r} is not the supported {_VERSION}")
        holes = sorted((float(start), float(end)) for start, end in fields["holes"])
        if not all(0 <= start <= end <= MAX_HOURS * 3600 for start, end in holes):
            raise ValueError(f"a hole must run forwards, between 0 and {MAX_HOURS} hours")
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"the video's {HOLES_TAG} tag cannot be read: {error}") from error
    return [Gap(start, end, GapReason.MISSING) for start, end in holes if start < end]
