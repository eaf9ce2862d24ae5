"""Training videos as cached features, with the points that their log gives."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import numpy as np

from pipesight_models.progress import tracked
from pipesight_services.arrays import Array, Image
from pipesight_services.errors import InputError
from pipesight_services.features.extractor import FeatureExtractor, LocalFeatureExtractor
from pipesight_services.features.rows import STEPS_PER_SECOND, FeatureRows
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle, features_id, sha256
from pipesight_services.inspection.steps import SeenSteps
from pipesight_services.video.reader import VideoReader

_CACHE_VERSION = 3
"""Raise it when the same networks come to give other rows."""
_LEAST_GAP = 3 * STEPS_PER_SECOND


@dataclass(frozen=True, eq=False)
class LoggedVideo:
    """Places in it are rows of its features, of which unseen steps have none."""

    path: Path
    folder: Path
    pipe: str = ""
    points: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """The row of each logged defect."""
    unsure: Array = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    """Spans that may hold a defect which has no point. Nothing in them is taught as sound pipe."""
    confirmed: Array = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    """Spans that are taught as defect, whatever mining makes of them."""
    complete: bool = False
    """Whether `confirmed` holds its true intervals, so that all else is sound pipe and nothing is mined."""

    @property
    def rows(self) -> FeatureRows:
        """Mapped anew each time: an archive outgrows both memory and the limit on open files."""
        names = (field.name for field in fields(FeatureRows))
        return FeatureRows(**{n: np.asarray(np.load(self.folder / f"{n}.npy", mmap_mode="r")) for n in names})

    @property
    def times(self) -> Array:
        """When each row starts, in seconds."""
        times: Array = np.load(self.folder / "steps.npy") / STEPS_PER_SECOND
        return times

    def with_truth(self, intervals: Array) -> LoggedVideo:
        """`intervals` are in seconds."""
        spans = np.searchsorted(self.times, np.array(sorted(intervals.tolist())).reshape(-1, 2))
        # Taught with no gap between them, neighbouring defects would become one finding.
        latest = spans[1:].sum(axis=1) // 2
        spans[1:, 0] = np.clip(spans[:-1, 1] + _LEAST_GAP, spans[1:, 0], latest)
        return replace(self, confirmed=spans[spans[:, 1] > spans[:, 0]], complete=True)

    def seconds(self, spans: Array) -> Array:
        times = self.times
        return np.column_stack([times[spans[:, 0]], times[spans[:, 1] - 1] + 1 / STEPS_PER_SECOND])


def load_videos(
    paths: Sequence[Path], bundle: Bundle, cache: Path, report: Callable[[str], None]
) -> dict[Path, LoggedVideo]:
    """Computes the features that `cache` lacks. A video that cannot be read is reported and left out."""
    extractor = LocalFeatureExtractor(bundle.features, open_backend(bundle))
    cache = cache / f"{features_id(bundle.features)}-{_CACHE_VERSION}"
    cache.mkdir(parents=True, exist_ok=True)
    loaded, computed = {}, 0
    for done, path in enumerate(tracked(paths, "features"), start=1):
        status = path.stat()
        folder = cache / sha256(repr((path.resolve(), status.st_size, status.st_mtime_ns)).encode())[:24]
        try:
            if not folder.exists():
                _extract(path, extractor, folder)
                computed += 1
            loaded[path] = LoggedVideo(path, folder)
        except InputError as error:
            report(f"{path} is left out: {error}")
        if (computed and done % 20 == 0) or done == len(paths):
            report(f"features of {done}/{len(paths)} videos, {len(loaded) - computed} from the cache")
    return loaded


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
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as staging:
        partial = Path(staging, "rows")
        partial.mkdir()
        for name, array in {**vars(FeatureRows.join(chunks)), "steps": np.array(steps)}.items():
            np.save(partial / f"{name}.npy", array)
        if not folder.exists():  # Another run may share the cache.
            partial.rename(folder)
