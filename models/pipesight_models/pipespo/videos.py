"""Training videos as cached features, with the points that their log gives."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from pipesight_services.arrays import Array, Image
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
    folder: Path
    points: Array
    """The row of each logged defect. With none, the pipe is clean."""

    @property
    def rows(self) -> FeatureRows:
        """Mapped anew each time: an archive outgrows both memory and the limit on open files."""
        names = (field.name for field in fields(FeatureRows))
        return FeatureRows(**{n: np.asarray(np.load(self.folder / f"{n}.npy", mmap_mode="r")) for n in names})


def load_video(path: Path, times: list[float], extractor: FeatureExtractor, cache: Path) -> LoggedVideo:
    """`cache` must be a folder for this extractor's networks alone."""
    status = path.stat()
    cached = cache / sha256(repr((path.resolve(), status.st_size, status.st_mtime_ns)).encode())[:24]
    if not cached.exists():
        _extract(path, extractor, cached)
    steps = np.load(cached / "steps.npy")
    points = [int(np.abs(steps + 0.5 - time * STEPS_PER_SECOND).argmin()) for time in times]
    for time, row in zip(times, points, strict=True):
        if abs(steps[row] - time * STEPS_PER_SECOND) > _POINT_TOLERANCE:
            raise InputError(f"the log has a defect at {time:g} s, where the video shows no pipe")
    return LoggedVideo(path.name, cached, np.unique(np.array(points, np.int64)))


def _extract(path: Path, extractor: FeatureExtractor, folder: Path) -> None:
    steps = []

    def images(reader: VideoReader) -> Iterator[Image]:
        for step, image in SeenSteps(reader):
            steps.append(step.number)
            yield image

    with VideoReader(path) as reader:
        chunks = list(extractor.extract(images(reader)))
    if not chunks:
        raise InputError("no pipe can be seen in it")
    partial = folder.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    for name, array in {**vars(FeatureRows.join(chunks)), "steps": np.array(steps)}.items():
        np.save(partial / f"{name}.npy", array)
    partial.rename(folder)
