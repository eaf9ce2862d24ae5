import math

import pytest
import torch

from pipesight_models.pds_yolo.loss import DetectorLoss
from pipesight_models.pds_yolo.model import Changes, PdsYolo
from pipesight_models.pds_yolo.wise_iou import WiseIou

TARGET = torch.tensor([[0.0, 0.0, 2.0, 2.0]])


@pytest.mark.parametrize(("degree", "gain"), [(0.5, 0.595), (1, 0.913), (2.7, 1), (5, 0.546), (1.885, 1.076)])
def test_gain(degree, gain):
    assert WiseIou().gain(torch.tensor(degree)).item() == pytest.approx(gain, abs=6e-4)


@pytest.mark.parametrize("box", [[1.0, 0.0, 3.0, 2.0], [0.0, 1.0, 2.0, 3.0]])
def test_loss_is_the_same_across_and_down(box):
    iou_loss, distance = 2 / 3, math.exp(1 / (3**2 + 2**2))
    gain = iou_loss / (2.7 * 1.7 ** (iou_loss - 2.7))
    assert WiseIou().eval()(torch.tensor([box]), TARGET).item() == pytest.approx(gain * distance * iou_loss)


def test_mean_tracks_the_loss_only_in_training():
    loss = WiseIou()
    loss.eval()(TARGET, TARGET)
    assert loss.mean_loss == 1
    loss.train()(TARGET, TARGET)
    loss(TARGET[:0], TARGET[:0])
    assert loss.state_dict()["mean_loss"].item() == pytest.approx(0.99)


def test_the_switch_decides_which_box_loss_trains_the_model():
    batch = {
        "img": torch.rand(2, 3, 64, 64),
        "batch_idx": torch.zeros(1),
        "cls": torch.zeros(1),
        "bboxes": torch.tensor([[0.5, 0.5, 0.6, 0.6]]),
    }
    losses = []
    for wise in (True, False):
        torch.manual_seed(0)
        model = PdsYolo(["a"], Changes(wise_iou=wise))
        losses.append(DetectorLoss(model).boxes(model(batch["img"]), batch)[0])
    assert losses[0][0] != losses[1][0]
    torch.testing.assert_close(losses[0][1:], losses[1][1:])
