import numpy as np
import pytest
import torch
from torch.nn import functional

from pipesight_models.export.weights import continue_from
from pipesight_models.pds_yolo.blocks import Mlca, PcnUnit, averaging_matrix
from pipesight_models.pds_yolo.model import Changes, PdsYolo
from pipesight_models.pds_yolo.served import ServedDetector
from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeNetwork

SIX = list("abcdef")
STOCK = {"pcn": False, "spdsc": False, "mlca": False, "wise_iou": False}


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


@pytest.mark.parametrize(
    ("changes", "trained", "folded"),
    [
        (STOCK, 3_012_018, 3_006_818),
        (STOCK | {"pcn": True}, 2_608_558, 2_602_890),
        (STOCK | {"spdsc": True}, 3_159_474 + 768, 3_154_274 + 768),  # With a norm per dilation.
        (STOCK | {"mlca": True}, 3_012_028, 3_006_828),
        (STOCK | {"wise_iou": True}, 3_012_018, 3_006_818),
        ({}, 2_756_792, 2_751_124),
    ],
)
def test_parameter_counts_are_the_papers(changes, trained, folded):
    model = PdsYolo(SIX, Changes(**changes))
    assert count(model) == trained
    assert count(model.fuse(verbose=False)) == folded


@pytest.mark.parametrize("width", [16, 32, 64, 128])
def test_pcn_unit_size(width):
    assert count(PcnUnit(width)) == 10 * width**2 + 30.25 * width


@pytest.mark.parametrize(("width", "kernel"), [(64, 3), (128, 5), (256, 5), (512, 5)])
def test_mlca_kernel_follows_the_width(width, kernel):
    assert count(Mlca(width)) == 2 * kernel


@pytest.mark.parametrize(("inputs", "outputs"), [(20, 5), (13, 5), (8, 5), (5, 20), (5, 13), (2, 5)])
def test_averaging_matrix_is_adaptive_pooling(inputs, outputs):
    values = torch.randn(1, 3, inputs)
    expected = functional.adaptive_avg_pool1d(values, outputs)
    torch.testing.assert_close(values @ averaging_matrix(inputs, outputs).T, expected)


def test_onnx_export_matches_torch_at_another_batch_size():
    torch.manual_seed(0)
    model = PdsYolo(SIX, Changes())
    images = torch.randint(0, 256, (3, 96, 128, 3), dtype=torch.uint8)
    with torch.no_grad():
        # Fresh batch norms let every signal die out, and any export would then match.
        for module in model.modules():
            module.momentum = 1.0
        for parameter in model.parameters():
            parameter.copy_(parameter.half())
        model.train()(images.permute(0, 3, 1, 2) / 255)
        corners, scores = ServedDetector(model).eval()(images)
    assert (corners[0] - corners[1]).abs().max() > 0.1

    graph = ServedDetector(model).export((128, 96))
    outputs = OnnxRuntimeNetwork(graph).run({"images": images.numpy()})
    np.testing.assert_allclose(outputs["corners"], corners, atol=0.03)
    np.testing.assert_allclose(outputs["scores"], scores, rtol=0.05)
    assert b"site-packages" not in graph


def test_continuing_with_other_classes_keeps_each_known_class():
    old, new = PdsYolo(["crack", "root"], Changes()), PdsYolo(["tap", "root", "silt"], Changes())
    continue_from(new, old.state_dict(), new.class_layers(), ["crack", "root"], ["tap", "root", "silt"])
    assert torch.equal(new.model[0].conv.weight, old.model[0].conv.weight)
    for before, after in zip(old.model[-1].cv3, new.model[-1].cv3, strict=True):
        assert torch.equal(after[2].weight[1], before[2].weight[1])
        assert not torch.equal(after[2].weight[0], before[2].weight[0])
