"""Batches of stills, prepared as serving prepares them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from pipesight_models.stills.appearance import fill_text_masks, vary_appearance
from pipesight_models.stills.dataset import Still
from pipesight_models.stills.joints import draw_sound_joint
from pipesight_models.stills.pasting import Donors
from pipesight_models.stills.viewpoint import blend, mosaic, vary_viewpoint
from pipesight_services.arrays import Array, Image
from pipesight_services.detector.boxes import Boxes
from pipesight_services.errors import InputError
from pipesight_services.inference.preprocess import prepare
from pipesight_services.video.stills import read_still

_JOINT_SHARE_SOUND, _JOINT_SHARE_WITH_DEFECTS = 0.5, 0.08
_BLENDED_OF_MIXED = 0.3
_PASTED_SHARE = 0.6

Batch = tuple[Image, list[Boxes], Image]
"""The pictures, their boxes, and the same views in their own colours."""


def read_picture(still: Still) -> Image:
    try:
        return read_still(still.path)
    except InputError as error:
        raise InputError(f"{still.path}: {error}") from error


def plain_batches(stills: Sequence[Still], size: tuple[int, int], batch_size: int) -> Iterator[Image]:
    for first in range(0, len(stills), batch_size):
        yield np.stack([prepare(read_picture(still), size) for still in stills[first : first + batch_size]])


def varied_batches(
    stills: Sequence[Still],
    size: tuple[int, int],
    batch_size: int,
    random: np.random.Generator,
    mixed_share: float = 0.0,
    donors: Donors | None = None,
) -> list[Callable[[], Batch]]:
    """One shuffled pass in full batches; the last is topped up from the first.

    Each has its own chances, so it is the same whichever process makes it.
    """
    order = np.resize(random.permutation(len(stills)), (-(-len(stills) // batch_size), batch_size))
    return [
        partial(_varied_batch, stills, indices, size, own, mixed_share, donors)
        for indices, own in zip(order, random.spawn(len(order)), strict=True)
    ]


def _read_unmasked(still: Still) -> Image:
    return fill_text_masks(read_picture(still))


def _varied_batch(
    stills: Sequence[Still],
    indices: Array,
    size: tuple[int, int],
    random: np.random.Generator,
    mixed_share: float,
    donors: Donors | None,
) -> Batch:
    def view(index: int) -> tuple[Image, Boxes]:
        image, boxes = _read_unmasked(stills[index]), stills[index].boxes
        if donors and random.random() < _PASTED_SHARE:
            image, boxes = donors.paste_into(image, boxes, _read_unmasked, random)
        if random.random() < (_JOINT_SHARE_WITH_DEFECTS if len(boxes) else _JOINT_SHARE_SOUND):
            image = draw_sound_joint(image, random)
        return vary_viewpoint(image, boxes, size, random)

    def example(index: int) -> tuple[Image, Boxes, Image]:
        chance = random.random()
        if chance < mixed_share * _BLENDED_OF_MIXED:
            image, boxes = blend(view(index), view(int(random.integers(len(stills)))))
        elif chance < mixed_share:
            image, boxes = mosaic([view(i) for i in (index, *random.integers(len(stills), size=3))], random)
        else:
            image, boxes = view(index)
        return prepare(vary_appearance(image, random), size), boxes, prepare(image, size)

    images, boxes, plain = zip(*map(example, indices), strict=True)
    return np.stack(images), list(boxes), np.stack(plain)
