"""Grouping of streams."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

_T = TypeVar("_T")

DEFAULT_BATCH_SIZE = 16


def batched(items: Iterable[_T], size: int) -> Iterator[list[_T]]:
    """`itertools.batched`, which the Jetson's Python 3.10 lacks."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
