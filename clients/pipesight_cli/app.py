"""The command tree."""

import atexit
import os
import sys
from typing import Annotated

import typer

from pipesight_cli import (
    analyze,
    bundle,
    cluster,
    detect,
    edge,
    evaluate,
    experiment,
    inspections,
    serve,
    simulate,
    tokens,
    train,
)

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command()(analyze.analyze)
app.command()(detect.detect)
app.add_typer(serve.app, name="serve")
app.add_typer(tokens.app, name="token")
app.add_typer(inspections.app, name="inspections")
app.add_typer(edge.app, name="edge")
app.command()(simulate.simulate)
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(experiment.app, name="experiment")
app.add_typer(bundle.app, name="bundle")
app.add_typer(cluster.app, name="cluster")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("pipesight"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """Turn sewer CCTV into a survey that a technician only has to confirm."""


def main() -> None:
    # A name that the terminal cannot show must not end a batch.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # The arrays are small and the cores are busy decoding, so these libraries' threads would only spin.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    ending: list[SystemExit] = []
    atexit.register(_leave, ending)  # The first to be registered is the last to run.
    try:
        app(prog_name="pipesight")
    except SystemExit as end:
        ending.append(end)  # Its traceback keeps the networks alive.
        raise


def _leave(ending: list[SystemExit]) -> None:
    """Taking the modules and the networks apart would be a fifth of a short run."""
    if ending and isinstance(status := ending[0].code, int):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
