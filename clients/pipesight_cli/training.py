"""What the `train` commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.options import option
from pipesight_cli.terminal import say

if TYPE_CHECKING:
    from pipesight_services.inference.bundle import Bundle

Data = Annotated[list[Path], typer.Argument(help="Folders of stills in the YOLO layout.")]
Run = Annotated[Path, option("--out", "The run's folder: its checkpoint, and at the end its bundle.")]
Base = Annotated[
    Path | None, option("--bundle", "The bundle to continue from; by default the starter bundle.")
]
FromScratch = Annotated[bool, option("--from-scratch", "Take none of this part's weights from the bundle.")]
Epochs = Annotated[int, option("--epochs", "The run's whole length, also when resuming.", min=1)]
Terms = Annotated[str, option("--terms", "The terms of your data, for the manifest and the reports.")]
NO_TERMS = "terms not stated"


def finish(bundle: Bundle, kind: str) -> None:
    part = bundle.manifest.parts()[kind]
    if part.accuracy:
        say(
            f"On {part.measured_on}: "
            + ", ".join(f"{name} {value:g}" for name, value in part.accuracy.items())
        )
    print(bundle.folder)
