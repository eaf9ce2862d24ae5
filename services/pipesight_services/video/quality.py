"""Judges whether a picture shows the pipe at all, and turns those verdicts into gaps."""

import cv2
import numpy as np

from pipesight_services.arrays import Image
from pipesight_services.video.coverage import Gap, GapReason

_FLICKER_SECONDS = 0.9
_FLICKER_SHARE = 0.2


def judge(image: Image) -> GapReason | None:
    """Why nothing can be seen in a 320x256 image, or None if something can."""
    grey = cv2.cvtColor(image[::4, ::4], cv2.COLOR_RGB2GRAY)
    low, high = np.percentile(grey, (15, 85))
    if high < 16:
        return GapReason.BLACK
    return GapReason.WASHED_OUT if low > 240 else None


class QualityGaps:
    """Each verdict lasts until the next one. A lone flicker is forgiven, but frequent ones are gaps."""

    def __init__(self) -> None:
        self._changes: list[tuple[float, GapReason | None]] = []

    def add(self, time: float, reason: GapReason | None) -> None:
        if not self._changes or self._changes[-1][1] != reason:
            self._changes.append((time, reason))

    def finish(self, duration: float) -> list[Gap]:
        spells = self._unseen_spells(duration)
        edges = [0.0, *(time for spell in spells for time in (spell[0].start, spell[-1].end)), duration]
        gaps: list[Gap] = []
        for index, spell in enumerate(spells):
            before, start, end, after = edges[2 * index : 2 * index + 4]
            seen_beside = min(start - before, after - end)
            if end - start > _FLICKER_SECONDS or end - start > _FLICKER_SHARE * seen_beside:
                gaps += spell
        return gaps

    def _unseen_spells(self, duration: float) -> list[list[Gap]]:
        """Runs of gaps with no seen picture between them."""
        spells: list[list[Gap]] = []
        bounds = [0.0, *(min(time, duration) for time, _ in self._changes[1:]), duration]
        for (_, reason), start, end in zip(self._changes, bounds, bounds[1:], strict=False):
            if reason is None or start >= end:
                continue
            if not spells or spells[-1][-1].end < start:
                spells.append([])
            spells[-1].append(Gap(start, end, reason))
        return spells
