"""`pipesight train detector`: from stills to a bundle."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch

from pipesight_models.evaluation.detector import score_detector
from pipesight_models.evaluation.operating_points import box_operating_points
from pipesight_models.export.assemble import write_run_bundle
from pipesight_models.export.provenance import data_sources, run_inputs
from pipesight_models.export.weights import continue_from, pack_weights, unpack_weights
from pipesight_models.pds_yolo.int8_copy import int8_copy
from pipesight_models.pds_yolo.model import DetectorModel, PdsYolo
from pipesight_models.pds_yolo.served import calibrated
from pipesight_models.pds_yolo.train import DetectorRecipe, train_detector
from pipesight_models.pds_yolo.tuned import TunedYolo
from pipesight_models.stills.dataset import Stills, read_training_stills
from pipesight_models.stills.duplicates import near_duplicates
from pipesight_services.errors import InputError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import Sensitivity
from pipesight_services.inference.manifest import DetectorPart

_STRIDE = 32
_DUPLICATES_NAMED = 20
_MORE_LIKELY_THAN_NOT, _THREE_TO_ONE = 0.5, 0.75


def run_detector_training(
    data: Sequence[Path],
    terms: str,
    recipe: DetectorRecipe,
    base: Bundle,
    from_scratch: bool,
    run: Path,
    report: Callable[[str], None],
    epochs: int | None = None,
    teachers: Sequence[Bundle] = (),
) -> Bundle:
    """Without `epochs`, a small folder gets more of them than the recipe's."""
    if any(side % _STRIDE for side in recipe.size):
        raise InputError(f"the detector's width and height must be multiples of {_STRIDE}")
    continued = None if from_scratch else base.detector
    if continued and (continued.backbone, continued.changes) != (recipe.backbone, asdict(recipe.changes)):
        kind = continued.backbone or f"pds-yolo with {continued.changes}"
        raise InputError(f"the bundle's detector is another model ({kind}); add --from-scratch")
    stills = read_training_stills(data)
    recipe = replace(recipe, epochs=epochs) if epochs else recipe.long_enough(len(stills.train))
    _report_duplicates(stills, report)
    model = new_detector(stills.labels, recipe, pretrained=from_scratch)
    if continued:
        weights = unpack_weights(base, "detector")
        continue_from(model, weights, model.class_layers(), continued.labels, stills.labels)
    inputs = run_inputs(data, continued) | {"teachers": [one.detector.files for one in teachers]}
    train_detector(
        model, stills, recipe, run, inputs, report, [_teacher(one, stills, recipe) for one in teachers]
    )

    part, files = pack_detector(model, stills, recipe)
    files |= int8_copy(files["detector.onnx"], part, stills, report)
    taught_from = [source for one in teachers for source in one.detector.trained_on]
    history = {
        "trained_on": list(dict.fromkeys([*taught_from, *data_sources(data, terms, continued)])),
        "epochs": recipe.epochs + (continued.epochs if continued else 0),
    }
    return write_run_bundle(run, base, "detector", (part.model_copy(update=history), files))


def new_detector(labels: list[str], recipe: DetectorRecipe, pretrained: bool = False) -> DetectorModel:
    torch.manual_seed(recipe.seed)
    if recipe.backbone:
        return TunedYolo(labels, recipe.backbone, pretrained)
    return PdsYolo(labels, recipe.changes)


def _teacher(bundle: Bundle, stills: Stills, recipe: DetectorRecipe) -> DetectorModel:
    part = bundle.detector
    if not (part.backbone and recipe.backbone):
        raise InputError(f"{bundle.folder}: a teacher and its student both need a timm model as the backbone")
    if part.labels != stills.labels:
        raise InputError(f"{bundle.folder}: a teacher needs the stills' classes, in the same order")
    model = TunedYolo(part.labels, part.backbone, pretrained=False)
    continue_from(model, unpack_weights(bundle, "detector"), [], part.labels, part.labels)
    return model


def pack_detector(
    model: DetectorModel, stills: Stills, recipe: DetectorRecipe
) -> tuple[DetectorPart, dict[str, bytes]]:
    """Calibrated and measured on the validation stills, if there are any."""
    served = calibrated(model, stills.val, recipe.size)
    found, truths = served.predict(stills.val, recipe.size)[0], [s.boxes for s in stills.val]
    points = box_operating_points(found, truths) if found else {}
    confidence = points[Sensitivity.NORMAL].confidence if points else recipe.confidence
    scores = score_detector(found, truths, stills.labels, confidence) if found else None
    part = DetectorPart(
        labels=stills.labels,
        input_size=recipe.size,
        backbone=recipe.backbone,
        changes=asdict(recipe.changes),
        confidence=confidence,
        alert_confidence=max(_MORE_LIKELY_THAN_NOT, confidence),
        sweep_confidence=max(_THREE_TO_ONE, confidence),
        operating_points=points,
        calibration=served.calibration,
        accuracy={"map50": round(scores.map50, 4), "map50_95": round(scores.map50_95, 4)} if scores else {},
        measured_on=f"{len(stills.val)} validation stills",
    )
    return part, {"detector.safetensors": pack_weights(model), "detector.onnx": served.export(recipe.size)}


def _report_duplicates(stills: Stills, report: Callable[[str], None]) -> None:
    if not stills.val:
        report("There are no stills in images/val, so nothing will be measured or calibrated.")
    elif pairs := near_duplicates(stills):
        report(
            f"{len(pairs)} of {len(stills.val)} validation stills are near-duplicates of training stills,"
            " so the measured accuracy will be too high. Split by pipe or video."
        )
        for pair in pairs[:_DUPLICATES_NAMED]:
            report(f"  {pair.val} is like {pair.train}")
