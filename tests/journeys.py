"""Camera paths and distance tracks from a list of distances, one a second."""

import numpy as np

from pipesight_services.distance.request import Unit
from pipesight_services.distance.track import DistanceTrack, Source
from pipesight_services.features.motion import FLOW_UNIT, MOTION_NAMES
from pipesight_services.features.path import CameraPath


def drive(*legs, start=0.0):
    """Each leg is seconds and a speed."""
    return (start + np.cumsum([0, *np.repeat([leg[1] for leg in legs], [leg[0] for leg in legs])])).round(3)


def path_of(places, at_wall=()):
    """The picture changes when the place does. `at_wall` lists the seconds in which no bore shows."""
    places = np.asarray(places, float)
    motion = np.zeros((len(places), len(MOTION_NAMES)))
    motion[:, MOTION_NAMES.index("bore_depth")] = 2 * ~np.isin(np.arange(len(places)), at_wall)
    motion[:, MOTION_NAMES.index("forward")] = np.arcsinh(np.diff(places, append=places[-1]) / 3 / FLOW_UNIT)
    fresh = np.zeros((len(places), 3), bool)
    fresh[:, 0] = np.diff(places, prepend=np.inf) != 0
    return CameraPath(np.arange(fresh.size) / 3, np.repeat(motion, 3, axis=0), fresh.ravel())


def track_of(values, path=None, unit=Unit.METERS, source=Source.COUNTER):
    """A value of NaN was not read."""
    readings = [(time, value) for time, value in enumerate(values) if not np.isnan(value)]
    return DistanceTrack.of(readings, unit, source, path or path_of(values))
