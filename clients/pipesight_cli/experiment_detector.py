"""`pipesight experiment detector`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from pipesight_cli.evaluate_detector import print_scores
from pipesight_cli.evaluating import AsJson
from pipesight_cli.options import Seed, option
from pipesight_cli.terminal import command, say
from pipesight_cli.training import Data, Epochs


def detector(
    data: Data,
    out: Annotated[Path, option("--out", "Where the checkpoints go.")] = Path("runs/experiment-detector"),
    epochs: Epochs = 12,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Train PDS-YOLO and stock YOLOv8n from scratch for equal epochs, and compare them."""
    with command("train"):
        from pipesight_models.pds_yolo.experiment import compare_detectors
        from pipesight_models.pds_yolo.train import DetectorRecipe

        scores = compare_detectors(data, DetectorRecipe(epochs=epochs, seed=seed), out, say)
    if as_json:
        print(json.dumps({model: asdict(one) for model, one in scores.items()}))
    else:
        print_scores(scores)
