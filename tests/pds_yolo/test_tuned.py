from copy import deepcopy

import pytest
import timm
import torch

from pipesight_models.export.weights import continue_from
from pipesight_models.pds_yolo.gradients import avoid_slow_gradients
from pipesight_models.pds_yolo.loss import DetectorLoss
from pipesight_models.pds_yolo.optimizer import DetectorOptimizer
from pipesight_models.pds_yolo.tuned import TunedYolo
from pipesight_services.detector.boxes import Boxes
from pipesight_services.errors import InputError

SMALL = "mobilenetv3_small_050"


@pytest.mark.parametrize("size", [(64, 96), (70, 66)])
def test_the_faster_gradients_are_the_same_gradients(size):
    torch.manual_seed(0)
    plain = timm.create_model(SMALL, features_only=True).double()
    fast = deepcopy(plain)
    avoid_slow_gradients(fast)
    images = torch.rand(3, 3, *size, dtype=torch.float64)
    for network in (plain, fast):
        network(images)[-1].square().sum().backward()
    assert plain.conv_stem.weight.grad.abs().max() > 1
    torch.testing.assert_close(fast.conv_stem.weight.grad, plain.conv_stem.weight.grad)


@pytest.mark.parametrize("backbone", [SMALL, "resnet18", "convnext_atto"])
def test_a_step_leaves_the_first_layers_alone_and_moves_the_rest(backbone):
    model = TunedYolo(["crack", "root"], backbone, pretrained=False).to(memory_format=torch.channels_last)
    before = deepcopy(model.state_dict())
    truth = Boxes.certain(torch.tensor([[0.1, 0.1, 0.8, 0.7]]).numpy(), torch.ones(1).numpy())
    DetectorLoss(model)(model.train()(torch.rand(2, 3, 64, 64)), [truth, Boxes.empty()]).backward()
    DetectorOptimizer(model, 0.1, 0.3).step(1e-2)
    moved = {name for name, value in model.state_dict().items() if not torch.equal(value, before[name])}
    assert not [name for name in moved if name.startswith(("backbone.network.bn1.", "backbone.network.stem"))]
    assert {f"{layer}.bias" for layer in model.class_layers()} <= moved
    assert any(name.startswith("backbone.") and before[name].ndim == 4 for name in moved)


def test_continuing_with_other_classes_keeps_each_known_class():
    old, new = TunedYolo(["crack", "root"], SMALL, False), TunedYolo(["root", "tap", "silt"], SMALL, False)
    continue_from(new, old.state_dict(), new.class_layers(), ["crack", "root"], ["root", "tap", "silt"])
    for layer in new.class_layers():
        assert torch.equal(new.get_submodule(layer).weight[0], old.get_submodule(layer).weight[1])


def test_an_unknown_backbone_is_named():
    with pytest.raises(InputError, match="cannot load the timm model no-such-net"):
        TunedYolo(["crack"], "no-such-net", False)
