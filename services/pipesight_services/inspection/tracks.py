"""Follows the detector's boxes outside the localizer's intervals, with one track for each thing in view."""

from dataclasses import dataclass, field

import numpy as np

from pipesight_services.arrays import Floats
from pipesight_services.detector.boxes import box_iou
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.inspection.looks import Look

SAME_THING = 0.3
"""Boxes that overlap more than this are two guesses at one defect."""
SAME_BOX = 0.6
_LAPSE, _SURE_LAPSE = STEPS_PER_SECOND + 1, 3 * STEPS_PER_SECOND + 1
_LONGEST = 120 * STEPS_PER_SECOND


@dataclass(eq=False)
class BoxTrack:
    corners: Floats
    """Of its latest box."""
    looks: list[Look] = field(default_factory=list)
    classes: set[int] = field(default_factory=set)
    sure: bool = False

    def is_over(self, step: int) -> bool:
        """A track that has been sure, and has lasted, is harder to lose than it was to start."""
        settled = self.sure and len(self.looks) > STEPS_PER_SECOND
        return self._lapse(step) > (_SURE_LAPSE if settled else _LAPSE)

    def takes(self, step: int, corners: Floats, kind: int) -> bool:
        overlap = float(box_iou(corners[None], self.corners[None])[0, 0])
        if self._lapse(step) > _LAPSE:
            # A box elsewhere would be the next joint, or the next defect.
            return overlap >= SAME_BOX
        return kind in self.classes or overlap >= SAME_THING

    def _lapse(self, step: int) -> int:
        return step - self.looks[-1].step.number


class Tracker:
    def __init__(self, sure_confidence: float) -> None:
        self._sure_confidence = sure_confidence
        self.open: list[BoxTrack] = []

    def add(self, look: Look) -> list[BoxTrack]:
        """Returns the tracks that ended before this look."""
        step, boxes = look.step.number, look.boxes
        ended = [track for track in self.open if track.is_over(step) or len(track.looks) >= _LONGEST]
        self.open = [track for track in self.open if track not in ended]
        for index in np.argsort(-boxes.confidences):
            corners, kind = boxes.corners[index], int(boxes.classes[index])
            track = next((one for one in self.open if one.takes(step, corners, kind)), None)
            if track is None:
                self.open.append(track := BoxTrack(corners))
            if not track.looks or track.looks[-1] is not look:
                track.looks.append(look)
                track.corners = corners
            track.classes.add(kind)
            track.sure |= bool(boxes.confidences[index] >= self._sure_confidence)
        return ended

    def finish(self) -> list[BoxTrack]:
        ended, self.open = self.open, []
        return ended
