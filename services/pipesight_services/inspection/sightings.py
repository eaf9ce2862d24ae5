"""Joins the localizer's intervals and the detector's boxes into sightings."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from pipesight_services.arrays import Floats
from pipesight_services.detector.boxes import box_iou
from pipesight_services.features.rows import MAX_HOLD_STEPS, STEPS_PER_SECOND
from pipesight_services.inference.manifest import DetectorPart
from pipesight_services.inspection.looks import Look
from pipesight_services.inspection.result import UNCLASSIFIED, Origin, Sighting
from pipesight_services.inspection.stands import entries
from pipesight_services.inspection.tracks import SAME_BOX, SAME_THING, BoxTrack, Tracker
from pipesight_services.localizer.localizer import Interval

_EVIDENCE_STEPS = STEPS_PER_SECOND + 1
"""Confidence is averaged over more than one look of the detector: one frame can be wrong about anything."""
_SECOND_DEFECT_STEPS = 3 * STEPS_PER_SECOND
"""Longer, because one defect often passes for another class while the camera turns to it."""
_HELD_BONUS = 0.02  # Per step. A picture that the operator held is sharp and well framed.
_RIVAL_SHARE = 0.75
"""With this much of a class's confidence going to other guesses, the reviewer is left to name it."""


class SightingCollector:
    """Takes one video's stretches in order.

    `key_frame` gives the JPEG of a sampled step, and `stands` says whether the counter rests at it.
    """

    def __init__(
        self,
        part: DetectorPart,
        key_frame: Callable[[int], bytes],
        stands: Callable[[int], bool] = lambda step: False,
    ) -> None:
        self._part, self._key_frame, self._stands = part, key_frame, stands
        self._tracker = Tracker(part.sweep_confidence)
        self._sightings: list[Sighting] = []

    def add(self, looks: Sequence[Look], intervals: Sequence[Interval], cuts: Sequence[float] = ()) -> None:
        """`cuts` are the times at which the surroundings change."""
        outside_from = 0
        for interval in intervals:
            self._sweep(looks[outside_from : interval.start])
            self._add_tracks(self._tracker.finish())
            for piece in unbroken(looks[interval.start : interval.end], MAX_HOLD_STEPS):
                for entry in entries(np.array([look.picture for look in piece])):
                    self._add_interval(piece[entry], interval.confidence, cuts)
            outside_from = interval.end
        self._sweep(looks[outside_from:])

    def earliest_needed(self, last: Look) -> int:
        """The first sampled step whose picture may still become a key frame."""
        return (self._tracker.open[0].looks[0] if self._tracker.open else last).step.kept

    def finish(self) -> list[Sighting]:
        self._add_tracks(self._tracker.finish())
        return sorted(self._sightings, key=lambda one: one.start)

    def _add_interval(self, looks: Sequence[Look], confidence: float, cuts: Sequence[float]) -> None:
        sighting = self._describe_interval(looks, confidence)
        parts = [list(part) for _, part in groupby(looks, key=lambda look: bisect(cuts, look.step.start))]
        if len(parts) > 1:
            sighting = replace(
                sighting, parts=tuple(self._describe_interval(one, confidence) for one in parts)
            )
        self._sightings.append(sighting)
        if sighting.label == UNCLASSIFIED:
            return
        # A second defect is in view at another time, or beside the first, as at one joint.
        kind = self._part.labels.index(sighting.label)
        others = [rest for look in looks if len((rest := _apart_from(look, kind)).boxes)]
        for track in unbroken(others, STEPS_PER_SECOND):
            if len(track) >= _SECOND_DEFECT_STEPS:
                self._add_track(track)

    def _sweep(self, looks: Sequence[Look]) -> None:
        for look in looks:
            self._add_tracks(self._tracker.add(look))

    def _add_tracks(self, tracks: Sequence[BoxTrack]) -> None:
        for track in tracks:
            self._add_track(track.looks, [kind in track.classes for kind in range(len(self._part.labels))])

    def _add_track(self, track: Sequence[Look], own: Sequence[bool] | bool = True) -> None:
        """`own` says which classes are the track's: its pictures may show other things too."""
        # However long one picture stays on screen, it is one opinion.
        if len(track) >= _EVIDENCE_STEPS and track[0].boxed != track[-1].boxed:
            least, confidences = self._part.sweep_confidence, self._confidences(track) * np.asarray(own)
            if _evidence(confidences).max() >= least:
                self._sightings.append(self._describe(track, confidences, Origin.DETECTOR, 0.0, least))

    def _describe_interval(self, looks: Sequence[Look], confidence: float) -> Sighting:
        return self._describe(looks, self._confidences(looks), Origin.LOCALIZER, confidence)

    def _describe(
        self, looks: Sequence[Look], confidences: Floats, origin: Origin, prior: float, least: float = 0.0
    ) -> Sighting:
        evidence = _evidence(confidences)
        named = evidence >= max(self._part.confidence, least)
        if named.any():
            kind = int(np.where(named, confidences.sum(axis=0), -1).argmax())
            label, support, merits = self._part.labels[kind], float(evidence[kind]), confidences[:, kind]
        else:
            label, support, merits = UNCLASSIFIED, 0.0, np.array([look.score for look in looks])
        key = self._key_look(looks, merits)
        # Where only a picture from the second before shows the class, the sighting begins there.
        start = (
            looks[0].step.start if key.step.kept >= looks[0].step.shown else key.step.kept / STEPS_PER_SECOND
        )
        box = in_view = None
        if label != UNCLASSIFIED and sum(_rival(look, kind) for look in looks) >= _RIVAL_SHARE * merits.sum():
            label = UNCLASSIFIED
        if named.any():
            own = key.boxes[key.boxes.classes == kind]
            box = own.corners[own.confidences.argmax()]
            runs = unbroken(
                [look for look, merit in zip(looks, merits, strict=True) if merit], STEPS_PER_SECOND
            )
            in_view = next((run[0].step.start, run[-1].step.start) for run in runs if key in run)
        return Sighting(
            label=label,
            confidence=1 - (1 - prior) * (1 - support),
            start=start,
            end=looks[-1].step.end,
            origin=origin,
            key_time=max(key.step.kept / STEPS_PER_SECOND, start),
            key_frame=self._key_frame(key.step.kept),
            boxes=key.boxes,
            box=box,
            in_view=in_view,
        )

    def _key_look(self, looks: Sequence[Look], merits: Floats) -> Look:
        held = Counter(look.picture for look in looks)
        bonus = np.array([1 + _HELD_BONUS * min(held[look.picture], MAX_HOLD_STEPS) for look in looks])
        own_picture = np.array([look.step.kept == look.step.shown for look in looks])
        # The photograph should show the distance at which the operator stopped.
        standing = np.array([self._stands(look.step.kept) for look in looks])
        for preferred in (own_picture, standing):
            merits = merits * preferred if (merits * preferred).any() else merits
        return looks[int((merits * bonus).argmax())]

    def _confidences(self, looks: Sequence[Look]) -> Floats:
        """(steps, classes): the best box of each class at each step."""
        table = np.zeros((len(looks), len(self._part.labels)))
        for row, look in zip(table, looks, strict=True):
            np.maximum.at(row, look.boxes.classes, look.boxes.confidences)
        return table


def _apart_from(look: Look, kind: int) -> Look:
    """With only the boxes that are neither of a class nor on top of one of its boxes."""
    boxes, own = look.boxes, look.boxes.classes == kind
    overlap = box_iou(boxes.corners, boxes.corners[own]).max(axis=1, initial=0)
    return replace(look, boxes=boxes[~own & (overlap < SAME_THING)])


def _rival(look: Look, kind: int) -> float:
    """The best confidence of another class on top of a box of this one."""
    boxes, own = look.boxes, look.boxes.classes == kind
    overlap = box_iou(boxes.corners, boxes.corners[own]).max(axis=1, initial=0)
    return float(boxes.confidences[~own & (overlap >= SAME_BOX)].max(initial=0))


def _evidence(confidences: Floats) -> Floats:
    best: Floats = np.sort(confidences, axis=0)[-_EVIDENCE_STEPS:].mean(axis=0)
    return best


def unbroken(looks: Sequence[Look], longest_break: int) -> Iterator[Sequence[Look]]:
    """Split where more than `longest_break` steps were not seen."""
    first = 0
    for index in range(1, len(looks) + 1):
        if index == len(looks) or looks[index].step.number - looks[index - 1].step.number > longest_break + 1:
            yield looks[first:index]
            first = index
