"""Pictures that are sharp and bright enough, but show no pipe: a title card, or the street."""

import cv2
import numpy as np

from pipesight_services.arrays import Array, Floats, Image

_MIDDLE = np.s_[40:216, 24:296]
"""Of a 320x256 picture: clear of most overlays and borders."""
_FLAT_SHARE, _INK_CONTRAST, _LEAST_LETTERS = 0.6, 60, 12
_LINE_LENGTH, _MOST_LINES = 16, 800
_SECOND_HUE, _HUE_BY_LINES = 0.045, 25
_TINT_BINS, _TINT_RANGE = 24, 1.8


def is_title_card(image: Image) -> bool:
    """Writing on a background that is even along every row, which no lamp in a pipe gives."""
    coarse = image[_MIDDLE][::8, ::8].astype(np.int16)
    paper = np.sort(coarse, axis=1)[:, coarse.shape[1] // 2, None]
    if np.mean(np.abs(coarse - paper).max(axis=2) <= 3) < _FLAT_SHARE:
        return False
    grey = cv2.cvtColor(image[_MIDDLE], cv2.COLOR_RGB2GRAY)
    ink = np.abs(grey - np.median(grey, axis=1, keepdims=True)) > _INK_CONTRAST
    _, _, width, height, area = cv2.connectedComponentsWithStats(ink.astype(np.uint8))[2][1:].T
    letters = (height >= 5) & (height < 40) & (area > 0.25 * width * height)
    return bool(letters.sum() >= _LEAST_LETTERS and area[letters].sum() > 0.5 * area.sum())


def is_street(image: Image) -> bool:
    """Straight edges and unrelated colours. A pipe is round, and one lamp on one material gives one hue."""
    hue = _second_hue(image)
    return hue > _SECOND_HUE and hue * min(_straight_edges(image), _MOST_LINES) > _HUE_BY_LINES


def tint(image: Image) -> Floats:
    """The share of the picture that has each colour, whatever its brightness."""
    ratios = _colour_ratios(image)
    counts = cv2.calcHist([ratios[:, None]], [0, 1], None, [_TINT_BINS] * 2, [-_TINT_RANGE, _TINT_RANGE] * 2)
    return np.asarray(counts.ravel() / max(len(ratios), 1), np.float16)


def tints_like(usual: Floats) -> Array:
    """Which colours are the usual ones, or next to them."""
    common = (usual > 0.02).reshape(_TINT_BINS, _TINT_BINS).astype(np.uint8)
    return np.asarray(cv2.dilate(common, np.ones((3, 3), np.uint8)).ravel() > 0)


def _colour_ratios(image: Image) -> Floats:
    pixels = cv2.resize(image[_MIDDLE], (34, 22), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    lit = np.log(pixels[pixels.max(axis=1) > 40].astype(np.float32) + 8)
    return np.asarray(np.clip(lit[:, ::2] - lit[:, 1:2], -_TINT_RANGE, _TINT_RANGE - 0.01))


def _second_hue(image: Image) -> float:
    """How far the colours spread across the line from shadow to highlight."""
    ratios = _colour_ratios(image)
    return float(np.sqrt(max(np.linalg.eigvalsh(np.cov(ratios.T))[0], 0))) if len(ratios) > 200 else 0.0


def _straight_edges(image: Image) -> float:
    """The length of those that are sharp, and do not run towards the middle as a pipe's do."""
    grey = cv2.cvtColor(image[_MIDDLE], cv2.COLOR_RGB2GRAY)
    found = cv2.createLineSegmentDetector(scale=0.6, quant=5, ang_th=10).detect(grey)[0]
    ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2) - np.array(grey.shape[::-1]) / 2
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    past_middle = np.abs(ends[:, 0, 0] * ends[:, 1, 1] - ends[:, 0, 1] * ends[:, 1, 0]) / lengths
    return float(lengths[(lengths > _LINE_LENGTH) & (past_middle > 25)].sum())
