"""Scores a video of any length in overlapping windows no longer than those the network was trained on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pipesight_services.arrays import Floats
from pipesight_services.features.rows import FeatureRows
from pipesight_services.inference.backend import Network
from pipesight_services.localizer.inputs import window_inputs


@dataclass(frozen=True, eq=False)
class Scored:
    """The network's outputs for consecutive steps, side by side so that they blend and slice as one."""

    table: Floats

    @property
    def score(self) -> Floats:
        return self.table[:, 0]

    @property
    def background(self) -> Floats:
        return self.table[:, 1]

    @property
    def embedding(self) -> Floats:
        return self.table[:, 2:]

    @classmethod
    def join(cls, pieces: Sequence[Scored]) -> Scored:
        return cls(np.concatenate([piece.table for piece in pieces]))


def score_windows(chunks: Iterable[FeatureRows], network: Network, window: int) -> Iterator[Scored]:
    """Yields each step once, as soon as no later window can change it."""
    stride = window // 2
    pending: list[FeatureRows] = []
    yielded = 0  # Leading rows of `pending` that are kept only as context for the last window.
    overlap = np.zeros((0, 0), np.float32)
    for chunk in chunks:
        pending.append(chunk)
        while sum(map(len, pending)) - yielded > window:
            rows = FeatureRows.join(pending)[yielded:]
            weighted = _add(_weighted_outputs(rows[:window], network), overlap)
            yield _blend(weighted[:stride])
            pending, yielded, overlap = [rows], stride, weighted[stride:]
    if left := sum(map(len, pending)) - yielded:
        yield _blend(_add(_weighted_outputs(FeatureRows.join(pending)[-window:], network)[-left:], overlap))


def _weighted_outputs(rows: FeatureRows, network: Network) -> Floats:
    """Outputs times a weight that fades towards the window's ends, with that weight as the last column."""
    outputs = network.run({name: values[None] for name, values in window_inputs(rows).items()})
    table = np.column_stack(
        [*(outputs[name][0] for name in ("score", "background", "embedding")), np.ones(len(rows))]
    )
    ramp = np.arange(1, len(rows) + 1)
    return np.asarray(table * np.minimum(ramp, ramp[::-1])[:, None], np.float32)


def _add(weighted: Floats, overlap: Floats) -> Floats:
    if len(overlap):
        weighted[: len(overlap)] += overlap
    return weighted


def _blend(weighted: Floats) -> Scored:
    return Scored(weighted[:, :-1] / weighted[:, -1:])
