"""`pipesight detect`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight.errors import ApiError
from pipesight_cli.options import Arithmetic, Backend, BundleFolder, CaFile, Json, Server, option
from pipesight_cli.remote import connect, refuse_local_options
from pipesight_cli.terminal import cause_of, command, plain, print_table, say
from pipesight_services.errors import InputError
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.paths import find_inputs
from pipesight_services.video.files import require_content
from pipesight_services.video.formats import IMAGE_SUFFIXES

if TYPE_CHECKING:
    from pipesight.client import Client
    from pipesight.v1.detection_pb2 import StillResult


def detect(
    context: typer.Context,
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE_OR_FOLDER...", readable=False)],
    json: Json = False,
    confidence: Annotated[
        float | None, option("--confidence", "The least to show; by default the bundle's.", min=0, max=1)
    ] = None,
    server: Server = None,
    ca_file: CaFile = None,
    bundle: BundleFolder = None,
    backend: Backend = BackendName.AUTO,
    precision: Arithmetic = Precision.FASTEST,
) -> None:
    """Give a box for each defect in still pictures."""
    failed, models = False, None
    with command("server"):
        from pipesight.results import failed_still
        from pipesight.serialization import to_json

        inputs = list(find_inputs(images, IMAGE_SUFFIXES))
        files = [path for path, refusal in inputs if not refusal]
        if server:
            refuse_local_options(context)
            outcomes = _on_server(connect(server, ca_file), files, confidence)
        else:
            outcomes = _in_process(files, confidence, bundle, backend, precision)
        for path, refusal in inputs:
            result = refusal or next(outcomes)
            if isinstance(result, Exception):
                failed, result = True, failed_still(path, cause_of(result))
                say(f"{result.source}: {result.error}")
            else:
                models = result.bundle
            if json:
                print(to_json(result))
            elif not result.HasField("error"):
                _print_boxes(result)
        if models and models.not_looked_for and not json:
            print(plain(f"Bundle {models.name} does not look for {', '.join(models.not_looked_for)}."))
    raise typer.Exit(int(failed))


def _in_process(
    files: list[Path],
    confidence: float | None,
    bundle: Path | None,
    backend: BackendName,
    precision: Precision,
) -> Iterator[StillResult | Exception]:
    from pipesight_services.converters import bundle_message, still_message
    from pipesight_services.detector.detector import LocalDetector
    from pipesight_services.detector.stills import detect_stills
    from pipesight_services.inference.backend import open_backend
    from pipesight_services.inference.bundle import Bundle

    opened = Bundle.open(bundle)
    part, described = opened.detector, bundle_message(opened)
    detector = LocalDetector(part, open_backend(opened, backend, precision))
    outcomes = detect_stills(
        files, detector, part.input_size, part.confidence if confidence is None else confidence
    )
    return (
        outcome if isinstance(outcome, InputError) else still_message(path, outcome, described)
        for path, outcome in zip(files, outcomes, strict=True)
    )


def _on_server(
    client: Client, files: list[Path], confidence: float | None
) -> Iterator[StillResult | Exception]:
    with client:
        for path in files:
            try:
                require_content(path)
                yield client.detect(path, confidence)
            except (InputError, ApiError, OSError) as error:
                yield error


def _print_boxes(result: StillResult) -> None:
    remark = "" if result.detections else ": no boxes"
    if result.not_seen:
        remark = f": the pipe cannot be seen well enough to judge ({result.not_seen.replace('_', ' ')})"
    print(plain(result.source + remark))
    rows = [
        [
            one.label,
            *(f"{n:.2f}" for n in (one.confidence, one.box.left, one.box.top, one.box.right, one.box.bottom)),
        ]
        for one in result.detections
    ]
    if rows:
        print_table(["What", "Confidence", "Left", "Top", "Right", "Bottom"], rows)
