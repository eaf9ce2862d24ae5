"""From a model's scores to chances, and to the thresholds behind `--sensitivity`."""

import numpy as np

from pipesight_services.arrays import Array, Floats

_STEPS = 50
_BINS = 10
_PRIOR_WEIGHT = 2.0
"""In examples. It keeps a small validation set from bending the scores far."""


def logit(chances: Floats) -> Floats:
    held = np.clip(chances, 1e-6, 1 - 1e-6)
    odds: Floats = np.log(held / (1 - held))
    return odds


def fit_chances(logits: Floats, hits: Array) -> Floats:
    """Platt scaling: a weight for each column of `logits`, then a bias. The first column is the score."""
    inputs = np.column_stack([logits, np.ones(len(logits))]).astype(np.float64)
    unchanged: Floats = np.eye(inputs.shape[1])[0]

    def cost(weights: Floats) -> float:
        signed = np.where(hits, -1, 1) * (inputs @ weights)
        return float(np.logaddexp(0, signed).sum() + _PRIOR_WEIGHT * np.square(weights - unchanged).sum() / 2)

    weights: Floats = unchanged
    for _ in range(_STEPS):
        chances = (1 + np.tanh(inputs @ weights / 2)) / 2
        slope = inputs.T @ (chances - hits) + _PRIOR_WEIGHT * (weights - unchanged)
        bend = (inputs.T * chances * (1 - chances)) @ inputs + _PRIOR_WEIGHT * np.eye(len(weights))
        step = np.linalg.solve(bend, slope)
        weights = min((weights - step / 2**halvings for halvings in range(8)), key=cost)
    # A model that is no better than chance must not have its ranking turned round.
    return weights if weights[0] > 0 else unchanged


def calibration_error(confidences: Floats, hits: Array) -> float:
    """The mean gap between confidence and the share that is right, over ten bins."""
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - hits)).sum() / max(len(hits), 1))


def f_score(precision: float, recall: float, beta: float = 1.0) -> float:
    return (1 + beta**2) * precision * recall / max(beta**2 * precision + recall, 1e-12)
