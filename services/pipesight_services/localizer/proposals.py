"""Candidate intervals from scores over time, and the second stage that refines them. Units are steps."""

import numpy as np

from pipesight_services.arrays import Array, Floats
from pipesight_services.features.rows import STEPS_PER_SECOND
from pipesight_services.inference.backend import Network
from pipesight_services.inference.calibration import calibrated
from pipesight_services.inference.manifest import LocalizerPart
from pipesight_services.localizer.spans import runs, soft_nms
from pipesight_services.localizer.windows import Scored

_SHORTEST = STEPS_PER_SECOND
_SCORE_FLOOR = 0.02
_DEEPEST_DIP = 0.5  # Of the peak.
_BINS, _FLANK_BINS, _POINTS_PER_BIN = 12, 2, 2


def propose(scored: Scored, part: LocalizerPart) -> tuple[Array, Floats]:
    """Every run above any threshold that has no deep dip, with its outer-inner contrast."""
    masks = [scored.score > least for least in part.score_thresholds]
    masks += [1 - scored.background > least for least in part.foreground_thresholds]
    spans = np.unique(np.concatenate([runs(mask) for mask in masks]), axis=0)
    spans = spans[spans[:, 1] - spans[:, 0] >= min(_SHORTEST, len(scored.score))]
    spans = spans[np.array([_is_one_hill(scored.score[start:end]) for start, end in spans], bool)]
    return spans, contrast(spans, scored.score, part.flank_share)


def _is_one_hill(score: Floats) -> bool:
    """A deep dip parts two defects, though a span over both has the cleanest flanks."""
    ordered = np.sort(score)
    return bool(ordered[0] >= _DEEPEST_DIP * ordered[-_SHORTEST:][0])


def contrast(spans: Array, score: Floats, flank_share: float) -> Floats:
    """The mean score inside each span, less the mean over both its flanks."""
    totals = np.concatenate([[0], np.cumsum(score, dtype=np.float64)])
    lengths = spans[:, 1] - spans[:, 0]
    widened = (spans + np.ceil(flank_share * lengths).astype(int)[:, None] * [-1, 1]).clip(0, len(score))
    inner, whole = (totals[edges[:, 1]] - totals[edges[:, 0]] for edges in (spans, widened))
    contrasts: Floats = inner / lengths - (whole - inner) / np.maximum(
        widened[:, 1] - widened[:, 0] - lengths, 1
    )
    return contrasts


def pool_regions(spans: Array, embedding: Floats, flank_share: float) -> Floats:
    """(len(spans), 3, width): the left flank, the inside and the right flank of each span, max-pooled."""
    points = _BINS * _POINTS_PER_BIN
    offsets = (np.arange(points) + 0.5) / points * (1 + 2 * flank_share) - flank_share
    padded = np.pad(embedding, ((1, 1), (0, 0)))  # Beyond the video there is nothing.
    places = (spans[:, :1] + np.diff(spans, axis=1) * offsets + 0.5).clip(0, len(padded) - 1)
    before = np.minimum(places.astype(int), len(padded) - 2)
    share = (places - before).astype(np.float32)[..., None]
    samples = padded[before] * (1 - share) + padded[before + 1] * share
    bins = samples.reshape(len(spans), _BINS, _POINTS_PER_BIN, embedding.shape[1]).mean(axis=2)
    return np.stack(
        [region.max(axis=1) for region in np.split(bins, [_FLANK_BINS, -_FLANK_BINS], axis=1)], axis=1
    )


def rank_intervals(scored: Scored, refiner: Network | None, part: LocalizerPart) -> tuple[Array, Floats]:
    """Refined candidates, best first, with confidences from 0 to 1. They may overlap."""
    spans, contrasts = propose(scored, part)
    if not len(spans):
        return spans, contrasts
    if refiner is None:
        return _ranked(spans, contrasts.clip(0, 1), part)
    outputs = refiner.run({"regions": pool_regions(spans, scored.embedding, part.flank_share)[None]})
    shifted = spans + outputs["shifts"][0] * np.diff(spans, axis=1)
    refined = shifted.round().astype(np.int64).clip(0, len(scored.score))
    refined = np.where(refined[:, 1:] > refined[:, :1], refined, spans)
    confidences = (contrasts.clip(0, 1) + outputs["completeness"][0]) / 2
    # On a tie the earlier row wins, so a refined interval comes before its original.
    return _ranked(np.vstack([refined, spans]), np.tile(confidences, 2), part)


def _ranked(spans: Array, scores: Floats, part: LocalizerPart) -> tuple[Array, Floats]:
    spans, scores = soft_nms(spans, scores, part.soft_nms_sigma, _SCORE_FLOOR)
    return spans, calibrated(scores, *part.calibration)
