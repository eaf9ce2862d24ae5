"""Random, varied windows of cached videos, as padded batches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from pipesight_models.pipespo.model import INPUT_NAMES, Inputs
from pipesight_models.pipespo.videos import LoggedVideo
from pipesight_services.arrays import Array, Floats
from pipesight_services.features.motion import MOTION_NAMES
from pipesight_services.features.rows import FeatureRows
from pipesight_services.localizer.inputs import window_inputs
from pipesight_services.localizer.spans import contains

_MIRRORED = np.array([-1 if name in {"pan", "roll", "bore_across"} else 1 for name in MOTION_NAMES])
# How a defect looks differs most between training and use, so the network must often do without it.
_HIDDEN_SHARES = {"static": 0.5, "classes": 0.5, "dynamic": 0.1}
_DECOY_SHARE, _DRIFT_SHARE = 0.4, 0.65


@dataclass(frozen=True, eq=False)
class Crop:
    inputs: dict[str, Floats]
    points: Array
    """All the video's points, in steps from the crop's start."""
    unsure: Array
    """For each step, whether the log leaves open that it shows a defect."""
    confirmed: Array
    complete: bool

    def __len__(self) -> int:
        return len(self.inputs["motion"])


def random_crop(video: LoggedVideo, length: int, random: np.random.Generator) -> Crop:
    rows = video.rows
    pace = float(np.exp(random.uniform(-0.3, 0.3)))
    length = max(min(length, int(len(rows) / pace)), 1)
    slack = max(len(rows) - length * pace, 0)
    # Clipping a wider draw shows the ends of videos as often as serving does.
    start = np.clip(random.uniform(-0.2, 1.2), 0, 1) * slack
    chosen = np.minimum(start + np.arange(length) * pace, len(rows) - 1).astype(int)
    rows = rows[chosen]
    if random.random() < 0.5:
        rows = replace(rows, motion=rows.motion * _MIRRORED)
    if random.random() < _DRIFT_SHARE:
        rows = replace(rows, static=_drifting(rows, random))
    inputs = window_inputs(rows)
    for name, share in _HIDDEN_SHARES.items():
        if random.random() < share:
            inputs[name][:] = 0
        else:
            inputs[name] = _as_on_other_pipe(inputs[name], random)
    points = np.floor((video.points - start) / pace).astype(np.int64)
    unsure, confirmed = (contains(spans, chosen).sum(axis=0) > 0 for spans in (video.unsure, video.confirmed))
    return Crop(inputs, points, unsure, confirmed, video.complete)


def _drifting(rows: FeatureRows, random: np.random.Generator) -> Floats:
    """Static features of a pipe whose look changes as the camera moves, so that defects stand out less."""
    travel = np.cumsum(rows.motion[:, MOTION_NAMES.index("change")] > 0) / random.uniform(6, 24)
    knot, share = np.divmod(travel.astype(np.float32)[:, None], 1)
    before, width = knot[:, 0].astype(int), rows.static.shape[1]
    looks = random.standard_normal((before[-1] + 2, width), np.float32)
    looks *= random.uniform(0.4, 1.1) * random.lognormal(0, 0.15, (len(looks), 1)) / width**0.5
    drift = looks[before] * np.sqrt(1 - share) + looks[before + 1] * np.sqrt(share)
    drifted: Floats = rows.static + drift * np.linalg.norm(rows.static, axis=1, keepdims=True)
    return drifted


def _as_on_other_pipe(values: Floats, random: np.random.Generator) -> Floats:
    """Another camera moves other features, and by other amounts. Sound pipe can look like a defect."""
    varied: Floats = values * np.asarray(random.lognormal(-0.1, 0.5, values.shape[1]), np.float32)
    if random.random() < _DECOY_SHARE:
        varied += random.uniform(0.2, 0.7) * np.roll(varied, int(random.integers(len(varied))), axis=0)
    return varied


def pad_batch(crops: Sequence[Crop], device: torch.device) -> tuple[Inputs, Tensor]:
    def padded(arrays: Sequence[Array]) -> Tensor:
        return pad_sequence([torch.from_numpy(array) for array in arrays], batch_first=True).to(device)

    inputs = {name: padded([crop.inputs[name] for crop in crops]) for name in INPUT_NAMES}
    return inputs, padded([np.ones(len(crop), bool) for crop in crops])
