"""Tells a repeated picture from a stopped camera.

A slow source shows each picture for several steps and then jumps. A stopped camera shows one picture too,
but settles into it and flickers with noise, or keeps it longer than any source would. The jump is spread
over the steps of the first kind, and the second kind is still.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from pipesight_services.arrays import Floats, Image
from pipesight_services.features.motion import (
    CLEAR_CHANGE,
    SAME_PICTURE,
    STILL,
    MovementMeter,
    change_between,
    thumbnail,
)
from pipesight_services.features.rows import MAX_HOLD_STEPS


@dataclass(frozen=True, eq=False)
class Shot:
    """One picture, and the steps that it stays on screen."""

    image: Image
    thumbnail: Image
    steps: int
    fresh: bool
    """False where a long stop is handed on in pieces."""
    moving_steps: int
    """How many of its last steps belong to the move to `following`."""
    movement: Floats
    following: Image


def find_shots(images: Iterable[Image]) -> Iterator[Shot]:
    """`images` holds one colour-balanced picture per step."""
    meter = MovementMeter()
    iterator = iter(images)
    held = next(iterator, None)
    if held is None:
        return
    small, steps, fresh, jumped_in, one_frame = thumbnail(held), 1, True, True, True
    for image in iterator:
        next_small = small if image is held else thumbnail(image)
        change = change_between(small, next_small)
        if change >= SAME_PICTURE:
            repeated = (jumped_in or one_frame) and change >= CLEAR_CHANGE
            moving_steps = steps if repeated else 1
            movement = meter.measure(small, next_small, moving_steps)
            yield Shot(held, small, steps, fresh, moving_steps, movement, image)
            held, small, steps, fresh, jumped_in = image, next_small, 1, True, change >= CLEAR_CHANGE
            one_frame = True
        elif steps < MAX_HOLD_STEPS:
            steps, one_frame = steps + 1, one_frame and np.array_equal(small, next_small)
        else:
            yield Shot(held, small, steps, fresh, 0, STILL, held)
            steps, fresh, jumped_in, one_frame = 1, False, False, False
    yield Shot(held, small, steps, fresh, 0, STILL, held)
