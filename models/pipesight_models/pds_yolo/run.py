"""`pipesight train detector`: from stills to a bundle."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from pipesight_models.export.assemble import write_run_bundle
from pipesight_models.export.graph import export_graph
from pipesight_models.export.provenance import data_sources, run_inputs
from pipesight_models.export.weights import continue_from, pack_weights, unpack_weights
from pipesight_models.pds_yolo.model import PdsYolo, ServedDetector
from pipesight_models.pds_yolo.train import DetectorRecipe, train_detector, validate
from pipesight_models.stills.dataset import read_training_stills
from pipesight_services.errors import InputError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.manifest import DetectorPart

_STRIDE = 32


def run_detector_training(
    data: Sequence[Path],
    terms: str,
    recipe: DetectorRecipe,
    base: Bundle,
    from_scratch: bool,
    run: Path,
    report: Callable[[str], None],
) -> Bundle:
    if any(side % _STRIDE for side in recipe.size):
        raise InputError(f"the detector's width and height must be multiples of {_STRIDE}")
    stills = read_training_stills(data)
    torch.manual_seed(recipe.seed)
    model = PdsYolo(stills.labels, recipe.changes)
    continued = None if from_scratch else base.detector
    if continued:
        if continued.changes != asdict(recipe.changes):
            raise InputError(
                f"the bundle's detector has other switches ({continued.changes}); add --from-scratch"
            )
        continue_from(
            model, unpack_weights(base, "detector"), model.class_layers(), continued.labels, stills.labels
        )
    train_detector(model, stills, recipe, run, run_inputs(data, continued), report)

    scores = validate(model, stills, recipe) if stills.val else None
    part = DetectorPart(
        labels=stills.labels,
        input_size=recipe.size,
        changes=asdict(recipe.changes),
        confidence=recipe.confidence,
        overlap=recipe.overlap,
        trained_on=data_sources(data, terms, continued),
        epochs=recipe.epochs + (continued.epochs if continued else 0),
        accuracy={"map50": round(scores.map50, 4), "map50_95": round(scores.map50_95, 4)} if scores else {},
        measured_on=f"{len(stills.val)} validation stills",
    )
    files = {
        "detector.safetensors": pack_weights(model),
        "detector.onnx": export_detector(model, recipe.size),
    }
    return write_run_bundle(run, base, "detector", (part, files))


def export_detector(model: PdsYolo, size: tuple[int, int]) -> bytes:
    served = ServedDetector(model).eval()
    images = torch.zeros(2, *size[::-1], 3, dtype=torch.uint8)
    return export_graph(served, {"images": images}, ["corners", "scores"])
