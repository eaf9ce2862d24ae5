"""The shapes that a network is given, which a TensorRT engine must be built for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pipesight_services.arrays import Array
from pipesight_services.batching import DEFAULT_BATCH_SIZE
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import Precision

FREE = -1
"""An axis of any length."""
_MAX_SEQUENCES = 4

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Port:
    name: str
    dtype: str
    dims: Shape
    """Without the batch axis."""


@dataclass(frozen=True)
class Workload:
    usual_batch: int
    largest_batch: int
    usual_length: int = 0
    longest: int = 0
    """0 for a network of pictures."""

    @classmethod
    def of(cls, bundle: Bundle, network: str) -> Workload:
        if network not in ("localizer", "refiner"):
            return cls(DEFAULT_BATCH_SIZE, 2 * DEFAULT_BATCH_SIZE)
        part = bundle.localizer
        if network == "localizer":
            return cls(1, _MAX_SEQUENCES, part.window, part.window)
        # A stretch is under three windows, and each threshold proposes at most one interval in four steps.
        thresholds = len(part.score_thresholds) + len(part.foreground_thresholds)
        return cls(1, _MAX_SEQUENCES, thresholds, thresholds * (3 * part.window // 4 + 1))

    def is_halved(self, precision: Precision) -> bool:
        """Sequence networks are too cheap to gain from less precision."""
        return precision is Precision.FASTEST and not self.longest

    def shapes(self, dims: Sequence[int]) -> list[Shape]:
        """The least, usual and largest shape of an input whose axes after the batch's are `dims`."""
        bounds = (1, 1), (self.usual_batch, self.usual_length), (self.largest_batch, self.longest)
        return [(batch, *(length if size == FREE else size for size in dims)) for batch, length in bounds]


def run_in_batches(
    run: Callable[[Mapping[str, Array]], dict[str, Array]], inputs: Mapping[str, Array], size: int
) -> dict[str, Array]:
    batches = [
        run({name: array[start : start + size] for name, array in inputs.items()})
        for start in range(0, len(next(iter(inputs.values()))), size)
    ]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
