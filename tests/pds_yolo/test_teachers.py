from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from pipesight_models.pds_yolo.run import run_detector_training
from pipesight_models.pds_yolo.teachers import Teachers, disagreement
from pipesight_models.pds_yolo.train import DetectorRecipe
from pipesight_models.simulation import SurveySettings, write_stills
from pipesight_services.errors import InputError
from pipesight_services.inference.bundle import Bundle


class Evenhanded(nn.Module):
    """Its left edge follows the pixels to a cell's left, and its right edge those to its right."""

    def __init__(self, mark=0.0):
        super().__init__()
        self.mark = mark

    def forward(self, images):
        levels = [functional.avg_pool2d(images[:, :1], stride) for stride in (2, 4)]
        edges = [torch.cat([one.roll(1, 3), one.roll(1, 2), one.roll(-1, 3), -one], 1) for one in levels]
        scores, boxes = (torch.cat([one.flatten(2) for one in maps], 2) for maps in (levels, edges))
        boxes = (boxes[:, :, None] * torch.arange(3.0)[:, None]).flatten(1, 2)
        present = torch.full((len(images), 1), self.mark)
        return None, {"scores": scores, "boxes": boxes, "feats": levels, "present": present}


IMAGES = torch.randn(2, 3, 8, 12, generator=torch.Generator().manual_seed(0))


def test_an_answer_about_a_mirrored_picture_is_turned_back_and_every_teacher_is_heard():
    teachers, random = (
        Teachers([Evenhanded(mark) for mark in (1.0, 2.0, 3.0)], IMAGES.device),
        np.random.default_rng(0),
    )
    answers = [teachers.answer(IMAGES, random) for _ in range(10)]
    for answer in answers:
        for name in ("scores", "boxes"):
            torch.testing.assert_close(answer[name], Evenhanded()(IMAGES)[1][name])
    assert {mark for answer in answers for mark in answer["present"].flatten().tolist()} == {1, 2, 3}


@pytest.mark.parametrize("name", ["scores", "boxes", "present"])
def test_disagreeing_in_any_part_costs(name):
    taught = Evenhanded()(IMAGES)[1]
    assert disagreement(taught | {name: 0.5 - taught[name]}, taught) > disagreement(taught, taught)


def test_a_student_takes_on_its_teachers_terms_and_refuses_a_stranger(tmp_path):
    write_stills(tmp_path / "stills", 4, 0, SurveySettings())
    starter = Bundle.open()
    names = {"names": starter.detector.labels}
    (tmp_path / "stills" / "data.yaml").write_text(str(names))
    recipe = DetectorRecipe(size=(64, 64), batch_size=4, backbone=starter.detector.backbone)

    def train(**changes):
        part = starter.detector.model_copy(update=changes)
        teacher = replace(starter, manifest=starter.manifest.model_copy(update={"detector": part}))
        return run_detector_training(
            [tmp_path / "stills"], "own", recipe, starter, False, tmp_path, print, 1, [teacher]
        )

    with pytest.raises(InputError, match="the stills' classes"):
        train(labels=starter.detector.labels[::-1])
    source = starter.detector.trained_on[0].model_copy(update={"name": "the teacher's own"})
    assert source in train(trained_on=[source]).detector.trained_on
