"""The PDS-YOLO paper's experiment: its model against stock YOLOv8n, from scratch, on one recipe."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pipesight_models.evaluation.detector import DetectorScores
from pipesight_models.export.provenance import run_inputs
from pipesight_models.pds_yolo.model import Changes
from pipesight_models.pds_yolo.run import new_detector
from pipesight_models.pds_yolo.train import DetectorRecipe, train_detector, validate
from pipesight_models.stills.dataset import read_training_stills
from pipesight_services.errors import InputError

_MODELS = {"YOLOv8n": Changes(pcn=False, spdsc=False, mlca=False, wise_iou=False), "PDS-YOLO": Changes()}


def compare_detectors(
    data: Sequence[Path], shared: DetectorRecipe, run: Path, report: Callable[[str], None]
) -> dict[str, DetectorScores]:
    """Both see the same pictures in the same order."""
    stills = read_training_stills(data)
    if not stills.val:
        raise InputError(f"{data[0]}: no pictures in images/val")
    scores = {}
    for name, changes in _MODELS.items():
        report(f"Training {name}")
        recipe = replace(shared, changes=changes, pastes=False)
        model = new_detector(stills.labels, recipe)
        train_detector(model, stills, recipe, run / name, run_inputs(data, None), report)
        scores[name] = validate(model, stills, recipe)
    return scores
