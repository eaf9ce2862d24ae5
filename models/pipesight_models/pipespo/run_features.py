"""`pipesight train features`: from stills to a bundle with both picture networks."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from pipesight_models.export.assemble import write_run_bundle
from pipesight_models.export.graph import export_graph
from pipesight_models.export.provenance import data_sources, run_inputs
from pipesight_models.export.weights import continue_from, pack_weights, unpack_weights
from pipesight_models.pipespo.backbones import DynamicNetwork, StaticClassifier
from pipesight_models.pipespo.train_classifier import ClassifierRecipe, picture_level_map, train_classifier
from pipesight_models.stills.dataset import read_training_stills
from pipesight_services.errors import InputError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.manifest import FeaturesPart, Normalisation


def run_features_training(
    data: Sequence[Path],
    terms: str,
    recipe: ClassifierRecipe,
    base: Bundle,
    from_scratch: bool,
    run: Path,
    report: Callable[[str], None],
) -> Bundle:
    """From scratch means from ImageNet: the backbones then come from the model hub."""
    stills = read_training_stills(data)
    torch.manual_seed(recipe.seed)
    continued = None if from_scratch else base.features
    static = StaticClassifier(recipe.static_backbone, len(stills.labels), pretrained=not continued)
    dynamic = DynamicNetwork(recipe.dynamic_backbone, recipe.llh_scale, pretrained=not continued)
    if continued:
        backbones = (continued.static_backbone, continued.dynamic_backbone)
        if backbones != (recipe.static_backbone, recipe.dynamic_backbone):
            raise InputError(f"the bundle's backbones are {' and '.join(backbones)}; add --from-scratch")
        continue_from(static, unpack_weights(base, "static"), ["head.1"], continued.labels, stills.labels)
        dynamic.load_state_dict(unpack_weights(base, "dynamic"))
    train_classifier(static, stills, recipe, run, run_inputs(data, continued), report)

    part = FeaturesPart(
        labels=stills.labels,
        static_backbone=recipe.static_backbone,
        dynamic_backbone=recipe.dynamic_backbone,
        input_size=recipe.size,
        normalisation=Normalisation(mean=static.mean, deviation=static.deviation),
        llh_scale=recipe.llh_scale,
        trained_on=data_sources(data, terms, continued),
        epochs=recipe.epochs + (continued.epochs if continued else 0),
        accuracy={"picture_map": round(picture_level_map(static, stills, recipe.size), 4)}
        if stills.val
        else {},
        measured_on=f"{len(stills.val)} validation stills",
    )
    width, height = recipe.size
    images, bands = (
        torch.zeros(2, height, width, 3, dtype=torch.uint8),
        torch.zeros(2, height // 2, width // 2, 3),
    )
    files = {
        "static.safetensors": pack_weights(static),
        "static.onnx": export_graph(static, {"images": images}, ["features", "scores"]),
        "dynamic.safetensors": pack_weights(dynamic),
        "dynamic.onnx": export_graph(dynamic, {"bands": bands}, ["features"]),
    }
    return write_run_bundle(run, base, "features", (part, files))
