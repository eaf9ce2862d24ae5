"""One clip, saved in each form that archives hold, gives the same findings."""

import numpy as np
import pytest

from archive_forms import FORMS


def outline(analysis):
    return [one.best.label for one in analysis.findings], [
        (f.best.start, f.best.end) for f in analysis.findings
    ]


@pytest.fixture(scope="module")
def original(pipeline, survey):
    labels, spans = outline(pipeline.analyze(survey[0]))
    assert len(labels) == len(survey[1].intervals)
    return labels, spans


@pytest.mark.parametrize("form", FORMS)
def test_same_findings(pipeline, survey, original, form, tmp_path):
    analysis = pipeline.analyze(FORMS[form](survey[0], tmp_path))
    labels, spans = outline(analysis)
    assert labels == original[0]
    np.testing.assert_allclose(spans, original[1], atol=2)
    assert analysis.coverage.seen_fraction > 0.97
