"""Judges whether a picture shows the pipe at all, and turns those verdicts into gaps.

The thresholds are in 8-bit grey levels. They were set on real stills and on blurred, dimmed and noisy copies
of them, with text overlaid, after H.264 encoding.
"""

import cv2
import numpy as np

from pipesight_services.arrays import Array, Image
from pipesight_services.video.coverage import Gap, GapReason

_FINE_SIZE = (160, 128)
_COARSE_SIZE = (80, 64)
_TILES = (20, 16)
_EDGE_CONTRAST = 40
_MIN_PLAIN_TILES = 60
_BLACK_LEVEL = 18
_WASHED_OUT_LEVEL = 235
_MIN_DETAIL = 0.4
_NOISE_IN_DETAIL = 0.7
"""How much of white noise's fine-scale strength is left at the coarse scale."""
_SNOW_STRENGTH = 2.0
_BORDER = 10
_WINDING_FILL = 0.42

_FLICKER_SECONDS = 0.9
_FLICKER_SHARE = 0.2
"""A flicker is forgiven only if it is this short against the seen stretch on either side of it."""


def judge(image: Image) -> GapReason | None:
    """Why nothing can be seen in a 320x256 image, or None if something can."""
    colour = _shrink(image, _FINE_SIZE)
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    fine = grey.astype(np.float32)
    coarse = _shrink(fine, _COARSE_SIZE)
    brightness, grain, detail = _per_tile(coarse), _roughness(fine), _roughness(coarse)

    # Overlaid text stays sharp whatever happens to the lens, so the picture is judged away from strong edges.
    near_edge = _near_strong_edges(grey, colour)
    plain = _per_tile(near_edge.astype(np.float32)) == 0
    if np.count_nonzero(plain) >= _MIN_PLAIN_TILES:
        brightness, grain, detail = brightness[plain], grain[plain], detail[plain]
    elif _quantile(grey[::4, ::4], 0.6) < _BLACK_LEVEL:  # A card full of text.
        return GapReason.BLACK

    if _quantile(brightness, 0.9) < _BLACK_LEVEL:
        return GapReason.BLACK
    if _quantile(brightness, 0.15) > _WASHED_OUT_LEVEL:
        return None if _has_winding_edge(near_edge) else GapReason.WASHED_OUT
    noise = _quantile(grain, 0.5)
    # A lamp lights a real wall unevenly; snow is grain and nothing else.
    if noise > _SNOW_STRENGTH and _quantile(brightness, 0.75) - _quantile(brightness, 0.25) < noise:
        return GapReason.NO_SIGNAL
    if _is_blue_screen(image):
        return GapReason.NO_SIGNAL
    if _quantile(detail, 0.9) - _NOISE_IN_DETAIL * noise < _MIN_DETAIL:
        return None if _has_winding_edge(near_edge) else GapReason.BLURRED
    return None


def _shrink(values: Array, size: tuple[int, int]) -> Array:
    return cv2.resize(values, size, interpolation=cv2.INTER_AREA)


def _per_tile(values: Array) -> Array:
    """Tile means, without the outer ring, where tapes have borders and switching noise."""
    return _shrink(values, _TILES)[1:-1, 1:-1]


def _roughness(values: Array) -> Array:
    """Each tile's strength at the finest scale. Filtering twice leaves nothing of a blurred shape."""
    for _ in range(2):
        values = values - cv2.GaussianBlur(values, (3, 3), 0)
    roughness: Array = np.sqrt(_per_tile(values * values))
    return roughness


def _contrast(values: Array) -> Array:
    return cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def _near_strong_edges(grey: Array, colour: Image) -> Array:
    # Cyan or yellow text can be as bright as the wall behind it, so edges of colour count, at half weight.
    by_channel = _contrast(colour)
    contrast = np.maximum(_contrast(grey), np.maximum.reduce(cv2.split(by_channel)) // 2)
    near_edge: Array = cv2.dilate(contrast, np.ones((7, 7), np.uint8)) >= _EDGE_CONTRAST
    return near_edge


def _has_winding_edge(near_edge: Array) -> bool:
    """A sharp crack or joint on a smooth wall: long and thin, where text fills its rectangle."""
    inner = near_edge[_BORDER:-_BORDER, _BORDER:-_BORDER].astype(np.uint8)
    _, _, width, height, area = cv2.connectedComponentsWithStats(inner)[2][1:].T
    return bool(((height >= len(inner) / 3) & (area < _WINDING_FILL * width * height)).any())


def _is_blue_screen(image: Image) -> bool:
    """Mostly one and the same pure blue, which a blue pipe under a lamp is not."""
    red, green, blue = image[8::16, 8::16].reshape(-1, 3).T.astype(np.int16)
    pure = (blue > 3 * np.maximum(red, green) + 40) & (np.abs(blue - _quantile(blue, 0.5)) < 8)
    return bool(np.count_nonzero(pure) > 0.6 * pure.size)


def _quantile(values: Array, share: float) -> float:
    # np.quantile's overhead alone would double the cost of a verdict.
    return float(np.sort(values, axis=None)[int(share * values.size)])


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
