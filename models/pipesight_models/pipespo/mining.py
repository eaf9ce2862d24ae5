"""Pseudo-labels: which steps around and between the logged points are safely defect or background."""

from itertools import pairwise

import numpy as np

from pipesight_models.pipespo.recipe import LocalizerRecipe
from pipesight_services.arrays import Array, Floats
from pipesight_services.localizer.spans import contains, runs


def confirmed_spans(found: Array, points: Array, length: int, recipe: LocalizerRecipe) -> Array:
    """What a trained model `found` and the log confirms, and the last moments before each point it missed.

    Points say nothing of where a defect begins and ends. Taught by them alone, trained intervals shrink.
    """
    inside = contains(found, points)
    missed = (points[~inside.any(axis=0), None] + recipe.missed_reach).clip(0, length)
    return np.vstack([found[inside.any(axis=1)], missed])


def mine_labels(background: Floats, points: Array, recipe: LocalizerRecipe) -> tuple[Array, Array]:
    """Masks of the defect steps and the background steps of one window.

    `points` are all the video's points, in steps from the window's start, so some may lie outside it.
    """
    length = len(background)
    if not len(points):
        return np.zeros(length, bool), np.ones(length, bool)

    is_background = np.zeros(length, bool)
    for before, after in pairwise([None, *np.sort(points), None]):
        first = 0 if before is None else max(before + 1, 0)
        stop = length if after is None else min(after - recipe.lateness, length)
        if first >= stop:
            continue
        confident = first + np.flatnonzero(background[first:stop] >= recipe.background_above)
        if not len(confident):
            confident = first + background[first:stop].argmax(axis=0, keepdims=True)
        # With no point on one side, no defect can lie on that side of a background step.
        is_background[
            first if before is None else confident[0] : stop if after is None else confident[-1] + 1
        ] = True

    inside = points[(points >= 0) & (points < length)]
    # Unbounded, mined steps teach the network to mine the next ones, and intervals creep into each other.
    reach = np.column_stack([inside + recipe.defect_reach[0], inside + recipe.defect_reach[1] + 1])
    likely = (
        (background <= recipe.defect_below) & ~is_background & contains(reach, np.arange(length)).any(axis=0)
    )
    likely[inside] = True
    is_defect = np.zeros(length, bool)
    spans = runs(likely)
    for start, end in spans[contains(spans, inside).any(axis=1)]:
        is_defect[start:end] = True
    return is_defect, is_background
