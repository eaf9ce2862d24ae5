"""Where one training of PipeSPO, among the several of a run, keeps its checkpoints and curves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from pipesight_models.export.checkpoint import Checkpoint, Stateful
from pipesight_models.progress import Curves


@dataclass(frozen=True)
class Stage:
    run: Path
    name: str
    identity: dict[str, object]
    report: Callable[[str], None]

    def open(self, task: str, epochs: int, parts: Mapping[str, Stateful]) -> tuple[Checkpoint, Curves]:
        title = f"{self.name} {task}".strip()
        checkpoint = Checkpoint(self.run / f"{title.replace(' ', '-')}.pt", self.identity, parts)
        return checkpoint, Curves(self.run, title, epochs, self.report)


def seeded(*keys: int) -> np.random.Generator:
    """Seeds torch too, so that a resumed run draws what an unbroken one would."""
    random = np.random.default_rng(keys)
    torch.manual_seed(int(random.integers(2**31)))
    return random
