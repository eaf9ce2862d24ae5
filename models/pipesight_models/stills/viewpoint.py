"""Other views of a still: shifted, rolled, mirrored, zoomed in on a defect, or mixed with others."""

from collections.abc import Sequence

import cv2
import numpy as np

from pipesight_services.arrays import Array, Image
from pipesight_services.detector.boxes import Boxes, box_areas

_CLOSE_UP_SHARE = 0.15
_MIN_VISIBLE_SHARE = 0.2
_MIN_SIDE = 0.012


def vary_viewpoint(
    image: Image, boxes: Boxes, size: tuple[int, int], random: np.random.Generator
) -> tuple[Image, Boxes]:
    if random.random() < _CLOSE_UP_SHARE:
        # Operators turn to face the wall, while most stills look down the pipe.
        subject = boxes.corners[random.integers(len(boxes))] if len(boxes) else _patch_of_wall(random)
        left, top, right, bottom = subject
        centre = np.array([left + right, top + bottom]) / 2
        zoom = float(np.clip(random.uniform(0.5, 1.0) / max(right - left, bottom - top, 1e-3), 1, 3.5))
        centre = np.clip(centre + random.uniform(-0.15, 0.15, 2) / zoom, 0.5 / zoom, 1 - 0.5 / zoom)
    else:
        centre, zoom = random.uniform(0.38, 0.62, 2), float(np.exp(random.uniform(-0.35, 0.3)))
    # Cameras' pictures range from square to 16:9, and all are stretched to one size.
    stretch = np.exp(random.uniform(-0.15, 0.15) * np.array([1, -1])) * [random.choice([-1, 1]), 1]
    roll = np.radians(random.normal(0, 4))
    linear = np.diag(zoom * stretch) @ [[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]]
    shift = 0.5 - linear @ centre

    in_pixels = np.diag(size) @ np.column_stack([linear / image.shape[1::-1], shift])
    surround = int(random.choice([0, 114]))
    warped = cv2.warpAffine(image, in_pixels, size, borderValue=(surround,) * 3)
    centres = (boxes.corners[:, :2] + boxes.corners[:, 2:]) / 2 @ linear.T + shift
    # Defects are rounder than their boxes, so a rolled box is drawn round its ellipse, not its corners.
    halves = np.sqrt(((boxes.corners[:, 2:] - boxes.corners[:, :2]) / 2) ** 2 @ (linear**2).T)
    moved = Boxes.certain(np.hstack([centres - halves, centres + halves]), boxes.classes)
    return warped, _crop_boxes(moved, np.zeros(2), np.ones(2))


def mosaic(views: Sequence[tuple[Image, Boxes]], random: np.random.Generator) -> tuple[Image, Boxes]:
    """A piece of each of four equally sized views, so that a defect is seen out of its usual setting."""
    canvas = np.empty_like(views[0][0])
    size = np.array(canvas.shape[1::-1])
    x, y = (random.uniform(0.3, 0.7, 2) * size).astype(int)
    tiles = [(0, 0, x, y), (x, 0, size[0], y), (0, y, x, size[1]), (x, y, *size)]
    corners, classes = [], []
    for (image, boxes), (left, top, right, bottom) in zip(views, tiles, strict=True):
        sides = np.array([right - left, bottom - top])
        scale = random.uniform(max(sides / size), 1.0)
        scaled = np.maximum((size * scale).astype(int), sides)
        start = random.integers(0, scaled - sides + 1)
        canvas[top:bottom, left:right] = cv2.resize(image, scaled.tolist())[start[1] :, start[0] :][
            : sides[1], : sides[0]
        ]
        placed = (boxes.corners * np.tile(scaled, 2) + np.tile([left, top] - start, 2)) / np.tile(size, 2)
        kept = _crop_boxes(Boxes.certain(placed, boxes.classes), [left, top] / size, [right, bottom] / size)
        corners.append(kept.corners)
        classes.append(kept.classes)
    return canvas, Boxes.certain(np.concatenate(corners), np.concatenate(classes))


def blend(first: tuple[Image, Boxes], second: tuple[Image, Boxes]) -> tuple[Image, Boxes]:
    """Two equally sized views over one another, so that neither can be known by heart."""
    corners = np.concatenate([first[1].corners, second[1].corners])
    classes = np.concatenate([first[1].classes, second[1].classes])
    return cv2.addWeighted(first[0], 0.5, second[0], 0.5, 0), Boxes.certain(corners, classes)


def _patch_of_wall(random: np.random.Generator) -> Array:
    corner = random.uniform(0, 0.7, 2)
    return np.concatenate([corner, corner + 0.3])


def _crop_boxes(boxes: Boxes, near: Array, far: Array) -> Boxes:
    cropped = np.clip(boxes.corners, np.tile(near, 2), np.tile(far, 2))
    visible = box_areas(cropped)
    # A defect that fills the view is in view, however much of it lies outside.
    enough = visible >= _MIN_VISIBLE_SHARE * np.minimum(box_areas(boxes.corners), 2 * np.prod(far - near))
    wide = (cropped[:, 2:] - cropped[:, :2]).min(axis=1) >= _MIN_SIDE
    return Boxes.certain(cropped, boxes.classes)[enough & wide]
