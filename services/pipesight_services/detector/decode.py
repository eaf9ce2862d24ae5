"""From the detector's raw candidates to boxes.

Where a defect ends is often a matter of opinion, and neighbouring candidates disagree about it. So each
candidate's score counts as a vote, and the box chosen is the one that most votes agree with.
"""

import heapq
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from pipesight_services.arrays import Floats
from pipesight_services.detector.boxes import Boxes, box_areas, box_iou
from pipesight_services.inference.calibration import UNCALIBRATED, Calibration, calibrated

MAX_BOXES = 300
_MOST_VOTERS = 300
_LEAST_VOTE, _SHARE_OF_BEST_VOTE = 0.001, 0.1
"""A vote counts if it passes either, so that even a faint class has a best box."""
_VOTES_COUNTED = 5
"""Training teaches ten candidates each defect, but a small defect covers fewer."""
_AVERAGED_OVERLAP = 0.65
_NO_AGREEMENT, _FULL_AGREEMENT = 0.35, 0.75
_SAME_BOX = 0.6


class _Choice(NamedTuple):
    corners: Floats
    confidence: np.float32
    kind: int


def decode_boxes(
    corners: Floats, scores: Floats, confidence: float, calibration: Calibration = UNCALIBRATED
) -> Boxes:
    """Boxes of at least `confidence`, best first. A lower `confidence` only adds to them.

    `corners` is (candidates, 4) and `scores` is (candidates, classes).
    """
    # No box has more support than its best vote, so most pictures end here.
    kinds = np.flatnonzero(calibrated(scores.max(axis=0), *calibration) >= confidence)
    if not len(kinds):
        return Boxes.empty()
    corners = np.clip(corners, 0, 1)
    in_view = box_areas(corners) > 0
    by_kind = [_choices(corners, scores[:, kind] * in_view, int(kind), calibration) for kind in kinds]
    ranked = heapq.merge(*by_kind, key=lambda one: -one.confidence)
    chosen = list(islice(takewhile(lambda one: one.confidence >= confidence, ranked), MAX_BOXES))
    return Boxes(*map(np.array, zip(*chosen, strict=True))) if chosen else Boxes.empty()


def _choices(corners: Floats, scores: Floats, kind: int, calibration: Calibration) -> Iterator[_Choice]:
    """One class's boxes, best first. Each spends the votes that agree with it."""
    least = min(_LEAST_VOTE, _SHARE_OF_BEST_VOTE * float(scores.max()))
    voters = np.flatnonzero(scores > least)
    voters = voters[np.argsort(-scores[voters], kind="stable")[:_MOST_VOTERS]]
    corners, votes = corners[voters], scores[voters]
    near = (box_iou(corners, corners) >= _AVERAGED_OVERLAP) * votes + np.float32(1e-12)
    proposals = np.minimum(near @ corners / near.sum(axis=1, keepdims=True), 1)
    agreement = np.clip(
        (box_iou(proposals, corners) - _NO_AGREEMENT) / (_FULL_AGREEMENT - _NO_AGREEMENT), 0, 1
    )
    support = _support(agreement * votes)
    while support.max(initial=0) > least:
        best = support.argmax()
        yield _Choice(proposals[best], np.float32(calibrated(support[best], *calibration)), kind)
        spent = agreement[best]
        votes = votes * (1 - spent)
        support[best] = 0
        support[box_iou(proposals[best, None], proposals)[0] > _SAME_BOX] = 0
        weakened = (support > least) & (agreement @ spent > 0)
        support[weakened] = _support(agreement[weakened] * votes)


def _support(votes: Floats) -> Floats:
    """The mean of each row's best votes. Those that it lacks count as 0."""
    support: Floats = np.sort(votes, axis=1)[:, -_VOTES_COUNTED:].sum(axis=1) / _VOTES_COUNTED
    return support
