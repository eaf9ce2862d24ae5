"""`pipesight bundle`."""

from pathlib import Path
from typing import Annotated

import typer

from pipesight_cli.options import BundleFolder, option
from pipesight_cli.terminal import command, say

app = typer.Typer(help="Work with model bundles.", no_args_is_help=True)


@app.command()
def export(
    out: Annotated[Path, typer.Argument(help="The bundle to write.")],
    bundle: BundleFolder = None,
    detector: Annotated[Path | None, option("--detector", "Take the detector from this bundle.")] = None,
    localizer: Annotated[
        Path | None, option("--localizer", "Take the localizer, and its features, from this bundle.")
    ] = None,
    name: Annotated[
        str | None, option("--name", "The name that results show; by default the folder's.")
    ] = None,
) -> None:
    """Join the parts that separate runs trained into one checked bundle."""
    with command("server"):
        from pipesight_models.export.assemble import join_bundles
        from pipesight_services.inference.bundle import Bundle

        sources = Bundle.open(detector or bundle), Bundle.open(localizer or bundle)
        print(join_bundles(out, name or out.resolve().name, *sources).folder)


@app.command()
def triton(
    out: Annotated[Path, typer.Argument(help="The folder for both repositories.")] = Path("triton-models"),
    bundle: BundleFolder = None,
) -> None:
    """Write Triton's model repositories: OUT/onnx for CPUs, and OUT/tensorrt for GPUs."""
    with command("triton"):
        from pipesight_models.export.triton import BUILD_SCRIPT, write_repositories
        from pipesight_services.inference.bundle import Bundle

        cpu, gpu = write_repositories(Bundle.open(bundle), out)
        print(cpu, gpu, sep="\n")
        say(f"Before Triton loads {gpu}, run {gpu / BUILD_SCRIPT} on its GPU.")
