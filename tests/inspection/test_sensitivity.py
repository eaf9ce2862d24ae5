from dataclasses import replace

import numpy as np
import pytest

from pipesight_services.detector.boxes import Boxes
from pipesight_services.inference.choices import Sensitivity
from pipesight_services.inference.manifest import DetectorPart, OperatingPoint
from pipesight_services.inspection.looks import Look
from pipesight_services.inspection.sightings import SightingCollector
from pipesight_services.inspection.steps import Step
from pipesight_services.localizer.localizer import Interval

PART = DetectorPart(labels=["a", "b"], input_size=(32, 32), changes={}, confidence=0.25)
HERE, THERE = [0.1, 0.1, 0.5, 0.5], [0.6, 0.6, 0.9, 0.9]


def with_points(part, low, high):
    points = {Sensitivity.LOW: low, Sensitivity.HIGH: high}
    measured = {name: OperatingPoint(confidence=at, precision=1, recall=1) for name, at in points.items()}
    return part.model_copy(update={"operating_points": measured})


@pytest.mark.parametrize(
    ("other", "confidence", "label"), [(HERE, 0.55, "unclassified"), (HERE, 0.3, "a"), (THERE, 0.55, "a")]
)
def test_a_box_that_is_unsure_of_its_class_leaves_the_finding_unclassified(other, confidence, label):
    boxes = Boxes(np.array([HERE, other]), np.array([0.6, confidence]), np.array([0, 1]))
    collector = SightingCollector(PART, lambda step: b"")
    collector.add([Look(Step(n, n, n), n, 0.5, boxes, n) for n in range(6)], [Interval(0, 6, 0.5)])
    (sighting,) = collector.finish()
    assert (sighting.label, sighting.box.tolist(), sighting.confidence) == (label, HERE, pytest.approx(0.8))


def test_the_sweep_follows_the_sensitivity_and_stays_the_stricter_threshold():
    low, normal, high = (with_points(PART, 0.7, 0.1).at(one) for one in Sensitivity)
    assert (normal.confidence, normal.sweep_confidence) == pytest.approx((0.25, PART.sweep_confidence))
    assert low.sweep_confidence > normal.sweep_confidence > high.sweep_confidence
    assert all(one.confidence < one.sweep_confidence < 1 for one in (low, normal, high))


def test_the_sensitivity_reaches_both_models(pipeline, survey):
    strict = replace(
        pipeline,
        detector_part=with_points(pipeline.detector_part, 1, 0.1),
        localizer_part=with_points(pipeline.localizer_part, 1, 0.1),
    )
    assert strict.analyze(survey[0]).findings
    assert not strict.analyze(survey[0], sensitivity=Sensitivity.LOW).findings
