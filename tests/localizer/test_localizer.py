from itertools import pairwise

import numpy as np
import pytest

from pipesight_services.features.motion import MOTION_NAMES
from pipesight_services.features.rows import FeatureRows
from pipesight_services.inference.manifest import LocalizerPart
from pipesight_services.localizer.inputs import window_inputs
from pipesight_services.localizer.localizer import LocalLocalizer
from pipesight_services.localizer.proposals import contrast, pool_regions
from pipesight_services.localizer.spans import disjoint, runs, soft_nms, span_iou

PART = LocalizerPart(features_id="", architecture={}, window=64, confidence=0.5)


class EchoNetworks:
    """Scores each step by its first class, so that a test can write the scores it wants."""

    longest = 0

    def load(self, name):
        return self

    def run(self, inputs):
        if "regions" in inputs:
            count = inputs["regions"].shape[1]
            return {"completeness": np.full((1, count), 0.8), "shifts": np.zeros((1, count, 2))}
        score = inputs["classes"][..., 0] / 2
        self.longest = max(self.longest, score.shape[1])
        return {"score": score, "background": 1 - score, "embedding": score[..., None]}


def rows_of(scores, static=None, change=1.0):
    count = len(scores)
    motion = np.zeros((count, len(MOTION_NAMES)), np.float32)
    motion[:, MOTION_NAMES.index("change")] = change
    ones = np.ones((count, 2), np.float32)
    return FeatureRows(
        ones if static is None else static, scores[:, None], ones, motion, np.ones(count, bool)
    )


def locate(scores, chunk, networks=None):
    rows, first, spans, settled = rows_of(scores), 0, [], []
    chunks = (rows[start : start + chunk] for start in range(0, len(rows), chunk))
    for stretch in LocalLocalizer(PART, networks or EchoNetworks()).locate(chunks):
        spans += [[first + interval.start, first + interval.end] for interval in stretch.intervals]
        first += len(stretch.scores)
        settled.append(stretch.scores)
    return spans, settled


@pytest.mark.parametrize("seed", range(30))
def test_intervals_survive_windows_and_chunks_of_any_length(seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(8, 45, random.integers(1, 16))
    scores = np.repeat((np.arange(len(lengths)) + seed) % 2 * 0.9, lengths).astype(np.float32)
    networks = EchoNetworks()
    spans, settled = locate(scores, int(random.integers(1, 200)), networks)
    np.testing.assert_allclose(np.concatenate(settled), scores, atol=1e-5)
    assert networks.longest == min(PART.window, len(scores))
    found = np.zeros(len(scores), bool)
    for start, end in spans:
        found[start:end] = True
    assert (found == (scores > 0)).all()


@pytest.mark.parametrize(("dip", "expected"), [(0.25, [[30, 70], [80, 120]]), (0.65, [[30, 120]])])
def test_only_a_deep_dip_parts_two_intervals(dip, expected):
    scores = np.repeat(np.float32([0, 0.95, dip, 0.95, 0]), [30, 40, 10, 40, 30])
    assert locate(scores, 16)[0] == expected


def test_a_clean_pipe_and_an_empty_video_give_no_interval():
    assert locate(np.full(500, 0.02, np.float32), 16)[0] == []
    assert locate(np.zeros(0, np.float32), 16) == ([], [])


def test_a_pipe_damaged_throughout_is_settled_in_bounded_stretches():
    spans, settled = locate(np.full(1000, 0.9, np.float32), 16)
    assert max(map(len, settled)) <= 3 * PART.window
    assert (spans[0][0], spans[-1][1]) == (0, 1000)
    assert all(earlier[1] == later[0] for earlier, later in pairwise(spans))


def test_a_long_stop_at_a_defect_does_not_become_the_ordinary_pipe():
    static = np.array([[1, 0]] * 10 + [[0, 1]] * 50, np.float32)
    inputs = window_inputs(rows_of(np.zeros(60), static, change=np.arange(60) < 10))
    assert not inputs["static"][:10].any()
    assert inputs["novelty"][10:].min() > 1


def test_a_joint_is_matched_by_others_along_the_pipe_and_a_defect_is_not():
    wall, joint, defect = np.eye(3, dtype=np.float32)
    static = np.tile(wall, (90, 1))
    static[[10, 50, 88]], static[28:33] = joint, defect
    from_median, from_likest = window_inputs(rows_of(np.zeros(90), static, np.ones(90)))["novelty"].T[:2]
    assert from_median[50] == from_median[30] > from_median[0]
    assert from_likest[50] == pytest.approx(from_likest[0], abs=0.01)
    assert from_likest[30] == pytest.approx(from_median[30])


def test_contrast_is_inside_less_both_flanks():
    score = np.array([0.2, 0.4, 1, 1, 1, 1, 0.0, 0.9])
    np.testing.assert_allclose(contrast(np.array([[2, 6], [0, 8]]), score, 0.25), [0.8, score.mean()])


def test_regions_are_the_flanks_and_the_inside_with_nothing_past_the_end():
    ramp = np.arange(100, dtype=np.float32)[:, None]
    pooled = pool_regions(np.array([[40, 56], [0, 80]]), ramp, 0.25)[..., 0]
    np.testing.assert_allclose(pooled, [[38.5, 54.5, 58.5], [0, 74.5, 94.5]], atol=1e-4)


def test_soft_nms_decays_by_true_overlap_and_has_a_floor():
    spans = np.array([[0, 2], [1, 3], [2, 4], [0, 2]])
    kept, scores = soft_nms(spans, np.array([0.9, 0.5, 0.6, 0.8]), 0.3, 0.05)
    assert kept.tolist() == [[0, 2], [2, 4], [1, 3]]
    np.testing.assert_allclose(scores, [0.9, 0.6, 0.5 * np.exp(-2 / 9 / 0.3)])


@pytest.mark.parametrize("seed", range(20))
def test_span_properties(seed):
    random = np.random.default_rng(seed)
    mask = random.random(40) < 0.5
    assert [i for start, end in runs(mask) for i in range(start, end)] == np.flatnonzero(mask).tolist()

    spans = np.cumsum(random.integers([0, 1], [50, 12], (15, 2)), axis=1)
    chosen = disjoint(spans)
    assert 0 in chosen
    assert (spans[chosen][1:, 0] >= spans[chosen][:-1, 1]).all()
    assert (span_iou(spans, spans[chosen]).max(axis=1) > 0).all()
