"""The LLH band of a one-level 3D Haar transform, sliding over pairs of frames."""

import math

import cv2
import numpy as np

from pipesight_services.arrays import Floats, Image


def llh_band(earlier: Image, later: Image) -> Floats:
    """Low-pass in height and width, high-pass in time: half the size, signed, and zero for a still picture.

    For Haar this is a scaled difference of 2x2 means, which is far cheaper than the other seven bands too.
    """
    difference = cv2.subtract(earlier, later, dtype=cv2.CV_32F)
    means = cv2.resize(difference, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(means * math.sqrt(2), dtype=np.float32)
