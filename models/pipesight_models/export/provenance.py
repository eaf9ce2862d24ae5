"""What weights were trained on. The terms of the data follow the weights into every later bundle."""

from collections.abc import Sequence
from pathlib import Path

from pipesight_services.inference.manifest import DataSource, Part


def run_inputs(data: Sequence[Path], continued: Part | None) -> dict[str, object]:
    """What a checkpoint is tied to, so that an old run in the same folder cannot pass for a new one."""
    return {"data": [str(path.resolve()) for path in data], "starting weights": continued and continued.files}


def data_sources(paths: Sequence[Path], terms: str, continued: Part | None) -> list[DataSource]:
    earlier = continued.trained_on if continued else []
    added = [DataSource(name=path.resolve().name, terms=terms) for path in paths]
    return list(dict.fromkeys([*earlier, *added]))
