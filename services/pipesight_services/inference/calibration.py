"""From a model's score to the chance that it is right."""

import numpy as np

from pipesight_services.arrays import Floats

Calibration = tuple[float, float]
"""Slope and bias on the logit of a score."""
UNCALIBRATED: Calibration = (1.0, 0.0)


def calibrated(scores: Floats, slope: float, bias: float) -> Floats:
    """A line on the logit, written so that a slope of 1 and a bias of 0 change nothing."""
    scores = scores.clip(0, 1)
    chances: Floats = scores**slope / (scores**slope + np.exp(-bias) * (1 - scores) ** slope)
    return chances
