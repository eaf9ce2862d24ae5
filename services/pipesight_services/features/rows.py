"""Features of consecutive steps of a video."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipesight_services.arrays import Array, Floats

STEPS_PER_SECOND = 3
MAX_HOLD_STEPS = 6 * STEPS_PER_SECOND + 1
"""The longest that a slow source shows one picture: six seconds, and a step for rounding."""


@dataclass(frozen=True, eq=False)
class FeatureRows:
    static: Floats
    classes: Floats
    """The static classifier's score for each of its labels."""
    dynamic: Floats
    motion: Floats
    fresh: Array
    """Whether the step shows a new picture. The first of a video always does."""

    def __post_init__(self) -> None:
        if len(lengths := {len(array) for array in vars(self).values()}) > 1:
            raise ValueError(f"features have different numbers of rows: {sorted(lengths)}")

    def __len__(self) -> int:
        return len(self.fresh)

    def __getitem__(self, rows: slice | Array) -> FeatureRows:
        return FeatureRows(**{name: array[rows] for name, array in vars(self).items()})

    @classmethod
    def join(cls, chunks: Sequence[FeatureRows]) -> FeatureRows:
        return cls(
            **{name: np.concatenate([vars(chunk)[name] for chunk in chunks]) for name in vars(chunks[0])}
        )
