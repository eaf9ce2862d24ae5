"""`pipesight detect`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.options import Arithmetic, Backend, BundleFolder, Json, option
from pipesight_cli.terminal import command, plain, print_table, say
from pipesight_services.errors import InputError
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.paths import find_inputs
from pipesight_services.video.formats import IMAGE_SUFFIXES

if TYPE_CHECKING:
    from pipesight.v1.detection_pb2 import StillResult


def detect(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE_OR_FOLDER...", readable=False)],
    json: Json = False,
    confidence: Annotated[
        float | None, option("--confidence", "The least to show; by default the bundle's.", min=0, max=1)
    ] = None,
    bundle: BundleFolder = None,
    backend: Backend = BackendName.AUTO,
    precision: Arithmetic = Precision.FASTEST,
) -> None:
    """Give a box for each defect in still pictures."""
    failed = False
    with command("server"):
        from pipesight.serialization import to_json
        from pipesight_services.converters import bundle_message, failed_still_message, still_message
        from pipesight_services.detector.detector import LocalDetector
        from pipesight_services.detector.stills import detect_stills
        from pipesight_services.inference.backend import open_backend
        from pipesight_services.inference.bundle import Bundle

        opened = Bundle.open(bundle)
        part, described = opened.detector, bundle_message(opened)
        detector = LocalDetector(part, open_backend(opened, backend, precision))
        inputs = list(find_inputs(images, IMAGE_SUFFIXES))
        files = [path for path, refusal in inputs if not refusal]
        outcomes = detect_stills(
            files, detector, part.input_size, part.confidence if confidence is None else confidence
        )
        for path, refusal in inputs:
            outcome = refusal or next(outcomes)
            if isinstance(outcome, InputError):
                failed, result = True, failed_still_message(path, str(outcome))
                say(f"{result.source}: {result.error}")
            else:
                result = still_message(path, outcome, described)
            if json:
                print(to_json(result))
            elif not result.HasField("error"):
                _print_boxes(result)
        if described.not_looked_for and not json:
            print(plain(f"Bundle {described.name} does not look for {', '.join(described.not_looked_for)}."))
    raise typer.Exit(int(failed))


def _print_boxes(result: StillResult) -> None:
    print(f"{plain(result.source)}{'' if result.detections else ': no boxes'}")
    rows = [
        [
            one.label,
            *(f"{n:.2f}" for n in (one.confidence, one.box.left, one.box.top, one.box.right, one.box.bottom)),
        ]
        for one in result.detections
    ]
    if rows:
        print_table(["What", "Confidence", "Left", "Top", "Right", "Bottom"], rows)
