"""Paints over the plain rectangles that hide text or pad a picture, which would pass for part of the pipe."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from pipesight_services.arrays import Array, Image
from pipesight_services.features.rows import STEPS_PER_SECOND

_Panel = tuple[slice, slice]

_FLAT, _SHARP = 3, 12
"""Grey levels between neighbours: inside a panel, and across its edge."""
_LEAST_SHARE, _MOST_SHARE = 0.004, 0.5
_FILLED = 0.9
"""Of its rectangle. A round bore or highlight fills under four fifths."""
_RIM = 3
_PAINT_SIZE = (40, 32)


def without_panels(images: Iterable[Image]) -> Iterator[Image]:
    """A panel is remembered while it stays plain, since against a dark wall it cannot be found."""
    panels: list[_Panel] = []
    for step, image in enumerate(images):
        searching = step % STEPS_PER_SECOND == 0
        if searching or panels:
            contrast = _contrast(image)
            panels = [panel for panel in panels if (contrast[panel] <= _FLAT).mean() >= _FILLED]
            covered = np.zeros_like(contrast)
            for panel in panels:
                covered[_with_rim(panel)] = 255
            for panel in _find(contrast) if searching else ():
                if not covered[panel].all():
                    panels.append(panel)
                    covered[_with_rim(panel)] = 255
        yield paint_over(image, covered) if panels else image


def paint_over(image: Image, mask: Image) -> Image:
    """With the colours round about. The mask may have any size."""
    size = image.shape[1::-1]
    small, holes = (cv2.resize(one, _PAINT_SIZE, interpolation=cv2.INTER_AREA) for one in (image, mask))
    paint = cv2.resize(cv2.inpaint(small, holes, 2, cv2.INPAINT_TELEA), size)
    return cv2.copyTo(paint, cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST), image.copy())


def _contrast(image: Image) -> Array:
    half = cv2.pyrDown(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    return cv2.morphologyEx(half, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def _find(contrast: Array) -> Iterator[_Panel]:
    parts = cv2.connectedComponentsWithStats((contrast <= _FLAT).astype(np.uint8), connectivity=4)[2][1:]
    for left, top, width, height, area in parts[parts[:, 4] >= _LEAST_SHARE * contrast.size].tolist():
        if min(width, height) >= _RIM and _FILLED * width * height <= area <= _MOST_SHARE * contrast.size:
            rows, columns = panel = np.s_[top : top + height, left : left + width]
            around = _with_rim(panel)
            sides = (
                contrast[around[0].start : top, columns].T,
                contrast[rows.stop : around[0].stop, columns].T,
                contrast[rows, around[1].start : left],
                contrast[rows, columns.stop : around[1].stop],
            )
            if np.median(np.concatenate([side.max(axis=1) for side in sides if side.size])) >= _SHARP:
                yield panel


def _with_rim(panel: _Panel) -> _Panel:
    rows, columns = (slice(max(side.start - _RIM, 0), side.stop + _RIM) for side in panel)
    return rows, columns
