"""Splits by pipe. A pipe surveyed from both ends shows the same defects twice, and must stay on one side."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipesight.names import shown
from pipesight_models.pipespo.videos import LoggedVideo
from pipesight_services.survey.spreadsheet import write_csv


@dataclass(frozen=True)
class Fold:
    training: list[LoggedVideo]
    held_out: list[LoggedVideo]
    unlabelled: list[LoggedVideo]


def split_by_pipe(
    logged: Sequence[LoggedVideo], unlabelled: Sequence[LoggedVideo], count: int, seed: int
) -> list[Fold]:
    """At most `count` folds that together hold out each pipe once. Each holds out some defects."""
    random = np.random.default_rng(seed)
    damaged = {video.pipe for video in logged if len(video.points)}
    clean = {video.pipe for video in logged} - damaged
    dealt = [sorted(group)[i] for group in (damaged, clean) for i in random.permutation(len(group))]
    count = min(count, len(damaged))
    return [
        Fold(
            [video for video in logged if video.pipe not in held],
            [video for video in logged if video.pipe in held],
            [video for video in unlabelled if video.pipe not in held],
        )
        for held in (set(dealt[index::count]) for index in range(count))
    ]


def write_split(path: Path, logged: Sequence[LoggedVideo], folds: Sequence[Fold]) -> None:
    held_out_in = {video: number for number, fold in enumerate(folds, start=1) for video in fold.held_out}
    columns = ("video", "pipe", "defects", "held out in fold")
    rows = ((shown(one.path), shown(one.pipe), len(one.points), held_out_in.get(one)) for one in logged)
    path.write_bytes(write_csv(columns, (dict(zip(columns, row, strict=True)) for row in rows)))
