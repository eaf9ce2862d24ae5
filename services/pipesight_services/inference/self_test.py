"""A network serves only once a built-in input has given the outputs that its bundle recorded."""

from collections.abc import Callable, Mapping

import numpy as np

from pipesight_services.arrays import Array
from pipesight_services.inference.manifest import SelfTest
from pipesight_services.inference.probes import probe_input

Outputs = Mapping[str, Array]

_SAMPLES = 64
_STRIDE = 104_729  # A prime, so that the samples fall on every class and coordinate.
_SPREAD_SHARE = 0.35
"""The error allowed, as a share of the values' own spread. The best constant answer scores 1."""
_ROUNDING_SHARE = 0.02
"""Allowed besides, as a share of their size: an untrained network's outputs have no spread."""
_BEST_SCORE_LOG_ODDS = 1.0
_BEST_BOX_SHARE = 0.25
_NOISE = 1e-5  # Always allowed: an output that is recorded as 0 may not be quite 0 in another runtime.
_SCORES = ("scores", "score", "background", "completeness")
_LEAST_SCORE = 1e-6  # FP16 holds little below it.


def probe_inputs(test: SelfTest) -> dict[str, Array]:
    return {name: probe_input(probe, test.seed) for name, probe in test.inputs.items()}


def readings(outputs: Outputs) -> dict[str, Array]:
    """Samples of each output, on a scale on which its faults show."""
    scaled = {name: log_odds(array) if name in _SCORES else array for name, array in outputs.items()}
    if (corners := outputs.get("corners")) is not None:
        # Corners are mostly the fixed grid of candidates, which a dead engine still gives.
        scaled["box sizes"] = corners[..., 2:] - corners[..., :2]
    return {
        name: array.ravel()[np.arange(min(array.size, _SAMPLES)) * _STRIDE % array.size]
        for name, array in scaled.items()
    }


def log_odds(scores: Array | float) -> Array:
    """On it, a score of 0.001 is as far from 0.0001 as 0.5 is from 0.09: low scores count too."""
    clipped = np.clip(np.asarray(scores, np.float64), _LEAST_SCORE, 1 - _LEAST_SCORE)
    odds: Array = np.log(clipped / (1 - clipped))
    return odds


def find_fault(test: SelfTest, run: Callable[[Outputs], Outputs]) -> str | None:
    outputs = run(probe_inputs(test))
    shapes = {name: array.shape[1:] for name, array in outputs.items()}
    if shapes != test.shapes:
        return f"its outputs are {shapes}, and {test.shapes} were recorded"
    for name, array in outputs.items():
        if not np.isfinite(array).all():
            return f"its {name} hold NaN or infinity"
    for name, times in errors(test, outputs).items():
        if times > 1:
            return f"the error in its {name} is {times:.1f} times what is allowed"
    return None


def errors(test: SelfTest, outputs: Outputs) -> dict[str, float]:
    """Each as a multiple of what is allowed."""
    found = {}
    if best := test.best_box:
        score, corners = outputs["scores"][0, best.candidate, best.label], np.array(best.corners)
        found["best score"] = float(abs(log_odds(score) - log_odds(best.score))) / _BEST_SCORE_LOG_ODDS
        allowed = _BEST_BOX_SHARE * _size(corners[2:] - corners[:2])
        found["best box"] = _size(outputs["corners"][0, best.candidate] - corners) / allowed
    for name, values in readings(outputs).items():
        recorded = np.array(test.readings[name].split(), float)
        allowed = _SPREAD_SHARE * float(recorded.std()) + _ROUNDING_SHARE * _size(recorded)
        found[name] = _size(values - recorded) / max(allowed, _NOISE)
    return found


def _size(values: Array) -> float:
    """The root mean square, and never 0."""
    return float(np.sqrt(np.mean(np.square(values, dtype=np.float64)))) + 1e-9
