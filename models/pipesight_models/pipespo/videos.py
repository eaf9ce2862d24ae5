"""Training videos as cached features, with the points that their log gives."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipesight_services.arrays import Array
from pipesight_services.errors import InputError
from pipesight_services.features.extractor import FeatureExtractor
from pipesight_services.features.rows import STEPS_PER_SECOND, FeatureRows
from pipesight_services.inference.bundle import sha256
from pipesight_services.inspection.steps import SeenSteps
from pipesight_services.video.reader import VideoReader

_POINT_TOLERANCE = 2 * STEPS_PER_SECOND


@dataclass(frozen=True, eq=False)
class LoggedVideo:
    name: str
    rows: FeatureRows
    points: Array
    """The row of each logged defect. With none, the pipe is clean."""


def load_video(path: Path, times: list[float], extractor: FeatureExtractor, cache: Path) -> LoggedVideo:
    """`cache` must be a folder for this extractor's networks alone."""
    status = path.stat()
    cached = cache / sha256(repr((path.resolve(), status.st_size, status.st_mtime_ns)).encode())[:24]
    if not cached.exists():
        _extract(path, extractor, cached)
    # Mapped, not read: an archive's features outgrow memory.
    arrays = {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in cached.iterdir()}
    steps = arrays.pop("steps")
    points = [int(np.abs(steps + 0.5 - time * STEPS_PER_SECOND).argmin()) for time in times]
    for time, row in zip(times, points, strict=True):
        if abs(steps[row] - time * STEPS_PER_SECOND) > _POINT_TOLERANCE:
            raise InputError(f"the log has a defect at {time:g} s, where the video shows no pipe")
    return LoggedVideo(path.name, FeatureRows(**arrays), np.unique(np.array(points, np.int64)))


def _extract(path: Path, extractor: FeatureExtractor, folder: Path) -> None:
    steps: list[int] = []
    with VideoReader(path) as reader:
        images = (steps.append(step.number) or image for step, image in SeenSteps(reader))  # type: ignore[func-returns-value]
        chunks = list(extractor.extract(images))
    if not chunks:
        raise InputError("no pipe can be seen in it")
    partial = folder.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    for name, array in {**vars(FeatureRows.join(chunks)), "steps": np.array(steps)}.items():
        np.save(partial / f"{name}.npy", array)
    partial.rename(folder)
