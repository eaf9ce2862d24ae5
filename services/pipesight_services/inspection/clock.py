"""Clock positions about the pipe's axis, which is where the dark bore lies in the picture."""

import math

import numpy as np

from pipesight_services.arrays import Floats
from pipesight_services.distance.track import DistanceTrack
from pipesight_services.features.path import CameraPath
from pipesight_services.inspection.result import Clock

_LEAST_TRAVEL, _LEAST_ROLLING = 0.3, 3.0
_FURTHEST_AXIS = 0.3
_ONE_HOUR = 2.5
"""A box that spans fewer hours than this has a single position."""
_CENTRED = 0.4
"""How far from a box's centre to its edge the axis may lie, for the box to be a ring round it."""
_NEVER_A_RING = ("lateral", "obstacle", "deposition", "intrusion")


def axis_at(time: float, path: CameraPath, track: DistanceTrack) -> Floats | None:
    """Where the pipe's axis is in the picture, or None if the camera is not known to look along the pipe.

    A lateral has a bore too. The pipe's own is the one that has stayed in view since the camera last
    travelled, or stays until it next does.
    """
    row = int(path.row(time))
    if not path.sees_bore[row] or np.abs(path.bore[row] - 0.5).max() > _FURTHEST_AXIS:
        return None
    rows = np.flatnonzero(path.views == path.views[row])
    start, end = path.times[rows[[0, -1]]]
    reach = track.reach(start, end)
    driven = (
        reach[1] - reach[0] >= _LEAST_TRAVEL if reach else path.rolling_time(start, end) >= _LEAST_ROLLING
    )
    return np.asarray(path.bore[row]) if driven or len(rows) > len(path.times) / 2 else None


def clock_of(box: Floats, label: str, axis: Floats, aspect: float) -> Clock | None:
    """`aspect` is the picture's width over its height. The camera is taken to be upright."""
    square = np.array([aspect, 1.0])
    centre, radii = ((box[:2] + box[2:]) / 2 - axis) * square, (box[2:] - box[:2]) / 2 * square
    offset = float(np.linalg.norm(centre / np.maximum(radii, 1e-6)))
    if offset < _CENTRED:
        return None if label in _NEVER_A_RING else Clock(12, 12)
    middle = float(_hours(centre))
    if label == "lateral":
        return Clock(_whole(middle)) if offset > 1 else None
    if offset <= 1:
        return Clock(_whole(middle - 3), _whole(middle + 3))
    # The corners of a box are mostly sound wall, so the ellipse inside it is measured.
    turns = np.linspace(0, 2 * math.pi, 48)
    outline = centre + radii * np.stack([np.cos(turns), np.sin(turns)], axis=1)
    spread = (_hours(outline) - middle + 6) % 12 - 6
    if np.ptp(spread) < _ONE_HOUR:
        return Clock(_whole(middle))
    return Clock(_whole(middle + spread.min()), _whole(middle + spread.max()))


def _hours(offsets: Floats) -> Floats:
    return np.asarray(np.arctan2(offsets[..., 0], -offsets[..., 1]) * 6 / math.pi)


def _whole(hour: float) -> int:
    return round(hour) % 12 or 12
