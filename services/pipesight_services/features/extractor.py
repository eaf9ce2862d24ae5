"""The features stage."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import compress
from typing import Protocol

import numpy as np

from pipesight_services.arrays import Floats, Image
from pipesight_services.batching import DEFAULT_BATCH_SIZE, batched
from pipesight_services.features.motion import STILL, pose
from pipesight_services.features.panels import without_panels
from pipesight_services.features.rows import STEPS_PER_SECOND, FeatureRows
from pipesight_services.features.shots import Shot, find_shots
from pipesight_services.features.wavelet import llh_band
from pipesight_services.inference.backend import Backend
from pipesight_services.inference.manifest import FeaturesPart
from pipesight_services.inference.preprocess import balance_colour, resize

_STRIDE = STEPS_PER_SECOND
"""Steps between the networks' looks: a moving camera sees much the same until then."""


class FeatureExtractor(Protocol):
    def extract(self, images: Iterable[Image]) -> Iterator[FeatureRows]:
        """One row for each step's picture of one video, in order, in chunks of any length."""


class LocalFeatureExtractor:
    def __init__(self, part: FeaturesPart, backend: Backend, batch_size: int = DEFAULT_BATCH_SIZE) -> None:
        self._size, self._batch_size = part.input_size, batch_size
        self._static, self._dynamic = backend.load("static"), backend.load("dynamic")

    @cached_property
    def _no_change(self) -> Floats:
        blank = np.zeros((*self._size[::-1], 3), np.uint8)
        return self._dynamic.run({"bands": llh_band(blank, blank)[None]})["features"][:1]

    def extract(self, images: Iterable[Image]) -> Iterator[FeatureRows]:
        # The networks see each picture once, however long it stays on screen.
        looks: dict[str, Floats] = {}
        steps = 0
        prepared = map(balance_colour, without_panels(resize(image, self._size) for image in images))
        for shots in batched(find_shots(prepared), self._batch_size):
            edges = steps + np.cumsum([0, *(shot.steps for shot in shots)])
            # A shot that falls between two strides takes the look of the one before, even across batches.
            due, steps = np.diff(-edges // _STRIDE) < 0, edges[-1]
            parts = [{name: values[-1:] for name, values in looks.items()}] if looks else []
            latest = np.cumsum(due) + len(parts) - 1
            parts += [self._look(list(compress(shots, due)))] if due.any() else []
            looks = {name: np.concatenate([part[name] for part in parts])[latest] for name in parts[0]}
            yield self._describe(shots, looks)

    def _look(self, shots: list[Shot]) -> dict[str, Floats]:
        static = self._static.run({"images": np.stack([shot.image for shot in shots])})
        bands = np.stack([llh_band(shot.image, shot.following) for shot in shots])
        return static | {"dynamic": self._dynamic.run({"bands": bands})["features"]}

    def _describe(self, shots: list[Shot], looks: dict[str, Floats]) -> FeatureRows:
        shot_of_row = np.repeat(np.arange(len(shots)), [shot.steps for shot in shots])
        moving = np.concatenate([np.arange(shot.steps) >= shot.steps - shot.moving_steps for shot in shots])
        movement = np.stack([shot.movement for shot in shots])[shot_of_row]
        poses = np.stack([pose(shot.thumbnail) for shot in shots])[shot_of_row]
        return FeatureRows(
            static=looks["features"][shot_of_row],
            classes=looks["scores"][shot_of_row],
            dynamic=np.where(moving[:, None], looks["dynamic"][shot_of_row], self._no_change),
            motion=np.hstack([np.where(moving[:, None], movement, STILL), poses]),
            fresh=np.concatenate([(np.arange(shot.steps) == 0) & shot.fresh for shot in shots]),
        )
