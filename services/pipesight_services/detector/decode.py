"""From the detector's raw candidates to boxes."""

import cv2
import numpy as np

from pipesight_services.arrays import Floats
from pipesight_services.detector.boxes import Boxes, box_areas

MAX_BOXES = 300


def decode_boxes(corners: Floats, scores: Floats, confidence: float, overlap: float) -> Boxes:
    """Keep candidates of at least `confidence`, best first, suppressing overlaps within each class.

    `corners` is (candidates, 4) and `scores` is (candidates, classes).
    """
    candidates, classes = np.nonzero(scores >= confidence)
    boxes = Boxes(np.clip(corners[candidates], 0, 1), scores[candidates, classes], classes)
    boxes = boxes[box_areas(boxes.corners) > 0]
    if not len(boxes):
        return boxes
    rectangles = np.hstack([boxes.corners[:, :2], boxes.corners[:, 2:] - boxes.corners[:, :2]])
    kept = cv2.dnn.NMSBoxesBatched(
        rectangles.tolist(), boxes.confidences.tolist(), boxes.classes.tolist(), 0.0, overlap
    )
    return boxes[np.asarray(kept, dtype=np.int64)[:MAX_BOXES]]
