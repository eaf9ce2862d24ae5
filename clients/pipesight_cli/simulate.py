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
    material: Annotated[
        str | None, option("--material", "clay, concrete, pvc, corrugated, brick or iron; else by seed.")
    ] = None,
    scenes: Annotated[
        str | None,
        option(
            "--scenes",
            "Any of title-card,street,shaft,reset,freeze,frozen-camera,dash,wait,pull-back.",
        ),
    ] = None,
    rough: Annotated[
        bool, option("--rough", "Add faint defects, untidy driving, a weathered pipe and a worn camera.")
    ] = False,
    stutter: Annotated[bool, option("--stutter", "Drop frames, leaving gaps of up to 6 s.")] = False,
    varied_overlay: Annotated[
        bool, option("--varied-overlay", "Vary the overlay's font, language and layout.")
    ] = False,
    fonts: Annotated[
        Path | None, option("--fonts", "A folder of fonts for a varied overlay, in place of the system's.")
    ] = None,
    stills: Annotated[
        int | None, option("--stills", "Write this many boxed stills, and no video.", min=1)
    ] = None,
) -> None:
    """Render surveys with known defects, and an operator's log."""
    with command("server"):
        from pipesight_models.simulation import SurveySettings, write_stills, write_surveys
        from pipesight_models.simulation.fonts import font_files

        width, height = parse_size(size)
        labels = _names(defects) or None
        clean = labels == ("none",)
        settings = SurveySettings(
            duration=duration,
            width=width,
            height=height,
            fps=fps,
            textures=textures,
            defect_count=0 if clean else None,
            labels=None if clean else labels,
            material=material.lower() if material else None,
            scenes=_names(scenes),
            fonts=font_files(fonts) if fonts or varied_overlay else None,
            rough=rough,
            stutter=stutter,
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


def _names(listed: str | None) -> tuple[str, ...]:
    return tuple(name.strip().lower() for name in listed.split(",")) if listed else ()
