"""The counter of a real survey, against its model-labelled readings."""

import json

import numpy as np

from pipesight_services.distance.request import DistanceRequest, Unit
from pipesight_services.localizer.spans import span_iou


def test_the_clay_runs_distances(pipeline, real_data):
    truth = json.loads((real_data / "footage/clay-run.json").read_text())
    analysis = pipeline.analyze(real_data / "footage/clay-run.mp4", distances=DistanceRequest(Unit.FEET))
    track = dict(analysis.distances.readings())
    errors = [abs(track.get(int(time), np.inf) - value) for time, value in truth["counter_by_second"].items()]
    assert np.mean(np.array(errors) <= 0.5) >= 0.85

    later = truth["observations"][1:]
    overlaps = span_iou(
        np.array([(logged["start_s"], logged["end_s"]) for logged in later]),
        np.array([(one.best.start, one.best.end) for one in analysis.findings]),
    )
    assert (overlaps.max(axis=1) > 0).all()
    distances = [analysis.findings[index].distance for index in overlaps.argmax(axis=1)]
    np.testing.assert_allclose(distances, [logged["counter"] for logged in later], atol=0.5)
    assert all(one.best.key_time < truth["manhole_s"][0][0] + 2 for one in analysis.findings)
    assert analysis.pipe_coverage.seen_fraction >= 0.85
