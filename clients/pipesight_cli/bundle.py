"""`pipesight bundle`."""

from pathlib import Path
from typing import Annotated

import typer

from pipesight_cli.options import BundleFolder, option
from pipesight_cli.terminal import command, say
from pipesight_services.inference.choices import Precision, Stage

app = typer.Typer(help="Work with model bundles.", no_args_is_help=True)

GpuArithmetic = Annotated[Precision, option("--precision", "fastest is FP16 in the picture networks.")]
OneStage = Annotated[Stage | None, option("--stage", "Only this stage's networks.")]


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
    precision: GpuArithmetic = Precision.FASTEST,
    stage: OneStage = None,
    nano: Annotated[bool, option("--nano", "The detector alone, for a Jetson Nano's TensorRT 8.2.")] = False,
) -> None:
    """Write Triton's model repositories: OUT/onnx for CPUs, and OUT/tensorrt for GPUs."""
    if nano and stage not in (None, Stage.DETECTOR):
        raise typer.BadParameter("a Jetson Nano runs only the detector", param_hint="--stage")
    with command("triton"):
        from pipesight_models.export.triton import BUILD_SCRIPT, write_nano_repositories, write_repositories
        from pipesight_services.inference.bundle import Bundle

        if nano:
            cpu, gpu = write_nano_repositories(Bundle.open(bundle), out, precision)
        else:
            cpu, gpu = write_repositories(Bundle.open(bundle), out, precision, stage)
        print(cpu, gpu, sep="\n")
        say(f"Before Triton loads {gpu}, run {gpu / BUILD_SCRIPT} on its GPU.")


@app.command()
def engines(
    bundle: BundleFolder = None,
    engine_cache: Annotated[
        Path | None,
        option("--engine-cache", "Where engines are kept; by default ~/.cache/pipesight/engines."),
    ] = None,
    precision: GpuArithmetic = Precision.FASTEST,
    stage: OneStage = None,
) -> None:
    """Build and self-test the TensorRT engines for this machine's GPU, unless they are cached."""
    with command("tensorrt"):
        from pipesight_services.errors import BundleError
        from pipesight_services.inference.bundle import Bundle
        from pipesight_services.inference.tensorrt_backend import TensorRtBackend
        from pipesight_services.inference.tested_backend import SelfTestedBackend

        opened = Bundle.open(bundle)
        backend = TensorRtBackend(opened, precision, engine_cache)
        for network in opened.networks(stage):
            try:
                SelfTestedBackend(opened, backend).load(network)
            except BundleError:
                backend.engine_path(network).unlink(missing_ok=True)  # The next build may pick other kernels.
                raise
            print(backend.engine_path(network), flush=True)
