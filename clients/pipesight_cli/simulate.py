"""`pipesight simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from pipesight_cli.options import Seed, option, parse_size
from pipesight_cli.terminal import command, progress_bar, say


def simulate(
    out: Annotated[Path, typer.Argument(help="The folder to add to.")] = Path("simulated-surveys"),
    count: Annotated[int, option("--count", "How many surveys.", min=1)] = 1,
    seed: Seed = 0,
    duration: Annotated[float, option("--duration", "Roughly, in seconds.")] = 120,
    size: Annotated[str, option("--size", "Width and height of the video.")] = "720x480",
    fps: Annotated[float, option("--fps", "Frames a second.")] = 30,
    defects: Annotated[
        str | None, option("--defects", "The classes in each pipe, such as rupture,lateral; or none.")
    ] = None,
    textures: Annotated[Path | None, option("--textures", "Real stills to unwrap onto the wall.")] = None,
    stills: Annotated[
        int | None, option("--stills", "Write this many boxed stills, and no video.", min=1)
    ] = None,
) -> None:
    """Render surveys with known defects, and an operator's log."""
    with command("server"):
        from pipesight_models.simulation import SurveySettings, write_stills, write_surveys

        width, height = parse_size(size)
        labels = tuple(name.strip().lower() for name in defects.split(",")) if defects else None
        clean = labels == ("none",)
        settings = SurveySettings(
            duration=duration,
            width=width,
            height=height,
            fps=fps,
            textures=textures,
            defect_count=0 if clean else None,
            labels=None if clean else labels,
        )
        with progress_bar() as bar:
            task = bar.add_task("simulating", total=None)
            if stills:
                write_stills(out, stills, seed, settings)
            else:
                write_surveys(
                    out,
                    count,
                    seed,
                    settings,
                    lambda done, total: bar.update(task, completed=done, total=total),
                )
        say(f"Simulated {'stills' if stills else 'surveys'} are in {out}")
