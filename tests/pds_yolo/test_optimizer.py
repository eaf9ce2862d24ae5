import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from pipesight_models.pds_yolo import optimizer
from pipesight_models.pds_yolo.optimizer import DetectorOptimizer


class Precisions(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        self.seen.update(one.dtype for one in arguments if isinstance(one, torch.Tensor))
        return operator(*arguments, **options or {})


@pytest.fixture(params=[False, True], ids=["float32", "bfloat16"])
def native(request, monkeypatch):
    monkeypatch.setattr(optimizer, "has_bfloat16", lambda device: request.param)
    return request.param


@pytest.fixture
def layer():
    torch.manual_seed(0)
    return nn.Conv2d(16, 24, 3).to(memory_format=torch.channels_last)


def test_a_kernel_moves_as_under_pytorchs_muon(layer, native):
    start = layer.weight.detach().flatten(1).clone()
    matrix = start.clone()
    ours = DetectorOptimizer(layer, weight_decay=0.5, backbone_rate=0.3)
    theirs = torch.optim.Muon([matrix], lr=0.02, weight_decay=0.5, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        layer.weight.grad = 0.01 * torch.randn_like(layer.weight)
        matrix.grad = layer.weight.grad.flatten(1).clone()
        ours.step(0.02)
        theirs.step()
    assert (layer.weight.flatten(1) - matrix).norm() < 0.03 * (matrix - start).norm()


def test_bfloat16_is_never_emulated(layer, native):
    layer.weight.grad = torch.randn_like(layer.weight)
    with Precisions() as precisions:
        DetectorOptimizer(layer, weight_decay=0.1, backbone_rate=0.3).step(0.02)
    assert (torch.bfloat16 in precisions.seen) == native
