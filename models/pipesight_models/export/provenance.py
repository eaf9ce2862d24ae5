"""What weights were trained on. The terms of the data follow the weights into every later bundle."""

from collections.abc import Sequence
from pathlib import Path

from pipesight_services.inference.manifest import DataSource, Part


def data_sources(paths: Sequence[Path], terms: str, continued: Part | None) -> list[DataSource]:
    earlier = continued.trained_on if continued else []
    added = [DataSource(name=path.resolve().name, terms=terms) for path in paths]
    return list(dict.fromkeys([*earlier, *added]))
