"""Keeps a GPU fed: one core varies pictures more slowly than a GPU learns from them."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence

import cv2
import torch
from torch.utils.data import DataLoader

from pipesight_services.errors import InputError

_MOST_WORKERS = 8


def spare_cores(device: torch.device) -> int:
    return 0 if device.type == "cpu" else min(cv2.getNumberOfCPUs() - 1, _MOST_WORKERS)


def made_ahead[Made](makers: Sequence[Callable[[], Made]], workers: int) -> Iterator[Made]:
    """What each of `makers` returns, in order."""
    multiprocessing.set_forkserver_preload([__name__])  # Or each epoch's workers would import torch again.
    for made in DataLoader(makers, batch_size=None, num_workers=workers, collate_fn=_make):  # type: ignore[arg-type]
        if isinstance(made, InputError):
            raise made
        yield made


def _make[Made](maker: Callable[[], Made]) -> Made | InputError:
    try:
        return maker()
    except InputError as error:  # Raised in a worker, its message would become a traceback.
        return error
