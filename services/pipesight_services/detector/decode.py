"""From the detector's raw candidates to boxes."""

import cv2
import numpy as np

from pipesight_services.arrays import Floats
from pipesight_services.detector.boxes import Boxes, box_areas, box_iou

MAX_BOXES = 300
_VOTER_OVERLAP = 0.65
_SOFTNESS = 0.2


def decode_boxes(corners: Floats, scores: Floats, confidence: float, overlap: float) -> Boxes:
    """Boxes of at least `confidence`, best first. A lower `confidence` only adds to them.

    `corners` is (candidates, 4) and `scores` is (candidates, classes). Where a defect ends is often a
    matter of opinion. So candidates vote on each box, and one that overlaps a better box of its class by
    less than `overlap` stays, with less confidence.
    """
    corners = np.clip(corners, 0, 1)
    candidates, classes = np.nonzero((scores >= confidence) & (box_areas(corners) > 0)[:, None])
    boxes = Boxes(corners[candidates], scores[candidates, classes], classes)
    if not len(boxes):
        return boxes
    rectangles = np.hstack([boxes.corners[:, :2], boxes.corners[:, 2:] - boxes.corners[:, :2]])
    kept = cv2.dnn.NMSBoxesBatched(
        rectangles.tolist(), boxes.confidences.tolist(), boxes.classes.tolist(), 0.0, overlap
    )
    boxes = boxes[np.asarray(kept, dtype=np.int64)[:MAX_BOXES]]

    under_better = np.tril(
        box_iou(boxes.corners, boxes.corners) * (boxes.classes[:, None] == boxes.classes), -1
    )
    confidences = boxes.confidences * np.exp(-np.square(under_better).sum(axis=1) / _SOFTNESS)
    order = np.argsort(-confidences, kind="stable")[: np.count_nonzero(confidences >= confidence)]
    boxes = boxes[order]
    votes = (box_iou(boxes.corners, corners) >= _VOTER_OVERLAP) * (scores[:, boxes.classes].T + 1e-9)
    voted = np.minimum(votes @ corners / votes.sum(axis=1, keepdims=True), 1)
    return Boxes(voted, confidences[order], boxes.classes)
