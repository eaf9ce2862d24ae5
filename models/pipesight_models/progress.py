"""What a long run shows: a bar on a terminal, a line per epoch, and its curves in the run's folder."""

import csv
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from rich.console import Console
from rich.markup import escape
from rich.progress import track

_COLUMNS = ("stage", "epoch", "measure", "value")
_SECONDS_BETWEEN_DRAWINGS = 20
_PLOTS_ACROSS = 3


def tracked[Item](items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """`items`, with a bar and the time left while stderr is a terminal."""
    console = Console(stderr=True)
    if not console.is_terminal:
        return items
    return track(items, escape(description), total, console=console, transient=True)


class Curves:
    """One stage of a run. All stages share the run's `curves.csv` and `curves.png`. Epochs count from 1."""

    def __init__(self, run: Path, stage: str, epochs: int, report: Callable[[str], None]) -> None:
        self._table, self._stage, self._epochs, self._report = run / "curves.csv", stage, epochs, report
        self._drawn = time.monotonic()

    def track[Item](self, epoch: int, batches: Iterable[Item], total: int | None = None) -> Iterable[Item]:
        return tracked(batches, self._title(epoch), total)

    def record(self, epoch: int, values: Mapping[str, float]) -> None:
        """Call it before saving the checkpoint: an epoch that is run again replaces its own rows."""
        rows = [row for row in self._read() if row[0] != self._stage or int(row[1]) < epoch]
        rows += [[self._stage, str(epoch), measure, f"{value:.6g}"] for measure, value in values.items()]
        self._table.parent.mkdir(parents=True, exist_ok=True)
        partial = self._table.with_suffix(".partial")
        with partial.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([_COLUMNS, *rows])
        partial.replace(self._table)
        if epoch == self._epochs or time.monotonic() - self._drawn > _SECONDS_BETWEEN_DRAWINGS:
            _draw(rows, self._table.with_suffix(".png"))
            self._drawn = time.monotonic()
        self._report(f"{self._title(epoch)}: " + ", ".join(f"{name} {v:.3f}" for name, v in values.items()))

    def _title(self, epoch: int) -> str:
        return f"{self._stage} epoch {epoch}/{self._epochs}"

    def _read(self) -> list[list[str]]:
        if not self._table.exists():
            return []
        with self._table.open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))[1:]


def _draw(rows: list[list[str]], picture: Path) -> None:
    from matplotlib.figure import Figure  # Only the `train` extra has it.

    curves: dict[str, dict[int, float]] = {}
    for stage, epoch, measure, value in rows:
        curves.setdefault(f"{stage}: {measure}", {})[int(epoch)] = float(value)
    across, down = min(len(curves), _PLOTS_ACROSS), -(-len(curves) // _PLOTS_ACROSS)
    figure = Figure(figsize=(4 * across, 3 * down), layout="constrained")
    for place, (title, points) in enumerate(curves.items(), start=1):
        axes = figure.add_subplot(down, across, place, xlabel="epoch")
        axes.set_title(title, parse_math=False)
        axes.plot(list(points), list(points.values()), marker=".")
        axes.locator_params(axis="x", integer=True)
        axes.grid(alpha=0.3)
    figure.savefig(picture)
