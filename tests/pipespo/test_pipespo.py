import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from pipesight_models.pipespo.mining import mine_labels
from pipesight_models.pipespo.model import Architecture, Outputs, PipeSpo
from pipesight_models.pipespo.networks import export_localizer
from pipesight_models.pipespo.pretext import MomentumContrast
from pipesight_models.pipespo.prototypes import BACKGROUND, DEFECT, PrototypeMemory
from pipesight_models.pipespo.recipe import LocalizerRecipe
from pipesight_models.pipespo.refiner import reliable_intervals
from pipesight_models.pipespo.train_points import point_loss
from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeNetwork

WIDTHS = {"static": 12, "dynamic": 6, "novelty": 2, "classes": 4, "motion": 5}
SMALL = Architecture(width=32, heads=2, feed_forward=16, prototypes=3)


def inputs(batch, length):
    return {name: torch.randn(batch, length, width) for name, width in WIDTHS.items()}


@pytest.fixture
def model():
    torch.manual_seed(0)
    return PipeSpo(WIDTHS, replace(SMALL, early_motion=True)).eval().requires_grad_(False)


def test_padding_changes_nothing(model):
    padded = inputs(1, 50)
    alone = model({name: steps[:, :30] for name, steps in padded.items()})
    for wide, narrow in zip(model(padded, torch.arange(50)[None] < 30), alone, strict=True):
        torch.testing.assert_close(wide[:, :30], narrow, atol=1e-5, rtol=1e-4)


def test_export_matches_torch_at_other_lengths(model):
    network = OnnxRuntimeNetwork(export_localizer(model, WIDTHS))
    for length in (1, 131):
        steps = inputs(1, length)
        served = network.run({name: tensor.numpy() for name, tensor in steps.items()})
        for name, expected in model(steps)._asdict().items():
            np.testing.assert_allclose(served[name], expected, atol=5e-3)


def test_the_papers_motion_acts_only_through_the_gate():
    model, steps = PipeSpo(WIDTHS, SMALL).eval(), inputs(1, 20)
    before, after = model(steps), model(steps | {"motion": -3 * steps["motion"]})
    assert torch.equal(before.background, after.background)
    assert not torch.allclose(before.score, after.score)


@pytest.mark.parametrize("motion", [True, False])
def test_early_motion_reaches_the_encoder_unless_motion_is_off(motion):
    model, steps = PipeSpo(WIDTHS, replace(SMALL, early_motion=True, motion=motion)).eval(), inputs(1, 20)
    before, after = model(steps), model(steps | {"motion": -3 * steps["motion"]})
    assert torch.equal(before.embedding, after.embedding) != motion


@pytest.mark.parametrize(
    ("background", "points", "expected"),
    [
        ("5555", [], "----"),
        ("5950009595", [4], "--.+++----"),
        ("0595950", [0, 6], "+.---.+"),
        ("9000000009", [1], "-+++++++.-"),
        ("05750", [0, 4], "+.-.+"),
        ("55955", [-9, 20], "..-.."),
        ("55955", [-9], "..---"),
        ("999", [1], "-+-"),
    ],
)
def test_mining(background, points, expected):
    scores = np.array([int(digit) / 9 for digit in background])
    recipe = LocalizerRecipe(defect_below=0.1, background_above=0.95, lateness=0)
    defect, sound = mine_labels(scores, np.array(points, int), recipe)
    assert not (defect & sound).any()
    assert "".join(np.where(defect, "+", np.where(sound, "-", "."))) == expected


def test_the_steps_before_a_late_point_are_never_background():
    _, sound = mine_labels(np.ones(10), np.array([7]), LocalizerRecipe(lateness=4))
    assert np.flatnonzero(sound).tolist() == [0, 1, 2, 8, 9]


def test_prototypes_cluster_then_drift_towards_their_members():
    torch.manual_seed(1)
    memory, axes = PrototypeMemory(2, 4), torch.eye(4)
    memory.cluster(DEFECT, axes[[0, 1] * 20] + 0.02 * torch.randn(40, 4))
    assert (memory.prototypes[DEFECT] @ axes[:2].T).amax(dim=0).min() > 0.99

    memory.prototypes[DEFECT] = axes[:2]
    memory.update(DEFECT, torch.tensor([[1.0, 0, 1, 0]]), momentum=0.9)
    assert 0.05 < memory.prototypes[DEFECT, 0, 2] < 0.1
    assert torch.equal(memory.prototypes[DEFECT, 1], axes[1])


def test_point_loss_is_the_papers_sum():
    memory = PrototypeMemory(2, 4)
    memory.prototypes[:] = torch.eye(4).view(2, 2, 4)
    outputs = Outputs(torch.full((1, 3), 0.5), torch.full((1, 3), 0.5), torch.eye(4)[None, [0, 3, 1]])
    masks = torch.zeros(2, 1, 3, dtype=torch.bool)
    masks[DEFECT, 0, 0] = masks[BACKGROUND, 0, 1] = True
    focal = 2 * 0.25 * math.log(2)
    contrast = -math.log(math.exp(1 / 0.85) / (math.exp(1 / 0.85) + 2))
    expected = (0.6 + 0.4) * focal + (0.3 + 0.75) * contrast
    assert point_loss(outputs, masks, memory, LocalizerRecipe()).item() == pytest.approx(expected)
    assert point_loss(outputs, masks & False, memory, LocalizerRecipe()).item() == 0


def test_pretext_does_not_overflow_or_contrast_a_video_with_itself(model):
    contrast = MomentumContrast(model.encoder, LocalizerRecipe(architecture=SMALL), queue_size=2)
    steps, valid = inputs(2, 20), torch.ones(2, 20, dtype=torch.bool)
    contrast(steps, valid, torch.tensor([7, 7]))
    assert contrast(steps, valid, torch.tensor([7, 7])).item() == 0
    assert 0 < contrast(steps, valid, torch.tensor([8, 9])).item() < 200


def test_a_reliable_interval_holds_its_point_alone_if_any_does():
    spans = np.array([[0, 30], [2, 8], [4, 7], [40, 50]])
    chosen = reliable_intervals(spans, np.array([0.9, 0.5, 0.4, -0.1]), np.array([5, 20, 45]))
    assert chosen.tolist() == [[2, 8], [0, 30]]
