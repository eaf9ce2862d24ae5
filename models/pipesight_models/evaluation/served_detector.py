"""Measures a bundle's detector through the code that serves it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pipesight_models.evaluation.detector import SCORING_CONFIDENCE, DetectorScores, score_detector
from pipesight_models.stills.dataset import read_stills
from pipesight_services.detector.detector import LocalDetector
from pipesight_services.detector.stills import detect_stills
from pipesight_services.errors import InputError
from pipesight_services.inference.backend import Backend
from pipesight_services.inference.manifest import DetectorPart


def evaluate_detector(data: Path, prefix: str, part: DetectorPart, backend: Backend) -> DetectorScores:
    """Classes are matched by name. One that the bundle lacks scores 0."""
    stills = read_stills([data])
    chosen = [still for still in stills.val if still.path.name.startswith(prefix)]
    if not chosen:
        raise InputError(f"{data}: no pictures named {prefix}* in images/val")
    labels = list(dict.fromkeys([*stills.labels, *part.labels]))
    classes = np.array([labels.index(label) for label in part.labels])
    paths = [still.path for still in chosen]
    outcomes = detect_stills(paths, LocalDetector(part, backend), part.input_size, SCORING_CONFIDENCE)
    predictions = []
    for path, outcome in zip(paths, outcomes, strict=True):
        if isinstance(outcome, InputError):
            raise InputError(f"{path}: {outcome}")
        predictions.append(replace(outcome.boxes, classes=classes[outcome.boxes.classes]))
    return score_detector(predictions, [still.boxes for still in chosen], labels, part.confidence)
