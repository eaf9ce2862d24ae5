"""Results go to stdout; progress and failures to stderr."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from pipesight.errors import ApiError
from pipesight.names import shown
from pipesight_services.errors import PipesightError

if TYPE_CHECKING:
    from rich.progress import Progress


def plain(text: str) -> str:
    """A user's text on one line, with nothing in it that a terminal would obey."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in shown(text))


def say(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def cause_of(error: Exception) -> str:
    if isinstance(error, PipesightError | ApiError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {error}"


@contextmanager
def command(extra: str) -> Iterator[None]:
    """Turns an expected failure into one line and exit status 1. The command needs `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        say(f"pipesight: this command needs the '{extra}' extra ({error}); install pipesight[{extra}]")
        raise typer.Exit(1) from error
    except BrokenPipeError:
        raise  # Typer ends quietly when the reader, such as `head`, has had enough.
    except (PipesightError, ApiError, OSError) as error:
        say(f"pipesight: {cause_of(error)}")
        raise typer.Exit(1) from error


def progress_bar() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    name = TextColumn("{task.description}", markup=False)
    columns = (name, BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    return Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    )


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """Plain aligned text, which survives a pipe and a narrow window."""
    cells = [[plain(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
