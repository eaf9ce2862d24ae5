"""The detector on picture files."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pipesight_services.arrays import Image
from pipesight_services.batching import DEFAULT_BATCH_SIZE, batched
from pipesight_services.detector.boxes import Boxes
from pipesight_services.detector.detector import Detector
from pipesight_services.errors import InputError
from pipesight_services.inference.preprocess import resize
from pipesight_services.video.coverage import GapReason
from pipesight_services.video.quality import judge
from pipesight_services.video.reader import IMAGE_SIZE
from pipesight_services.video.stills import read_still

_READERS = 2


@dataclass(frozen=True)
class SeenStill:
    boxes: Boxes
    not_seen: GapReason | None


def look_at_stills(pictures: Sequence[Image], detector: Detector, confidence: float) -> list[SeenStill]:
    found = zip(pictures, detector.detect(pictures, confidence), strict=True)
    return [SeenStill(boxes, judge(resize(picture, IMAGE_SIZE))) for picture, boxes in found]


def detect_stills(
    paths: Iterable[Path], detector: Detector, size: tuple[int, int], confidence: float
) -> Iterator[SeenStill | InputError]:
    """In order, each file's boxes or why it could not be read."""

    def read(path: Path) -> Image | InputError:
        try:
            return resize(read_still(path), size)  # At once, so that a batch of large photos stays small.
        except InputError as error:
            return error

    with ThreadPoolExecutor(_READERS) as pool:
        for batch in batched(paths, DEFAULT_BATCH_SIZE):
            pictures = list(pool.map(read, batch))
            found = iter(
                look_at_stills([p for p in pictures if not isinstance(p, InputError)], detector, confidence)
            )
            yield from (picture if isinstance(picture, InputError) else next(found) for picture in pictures)
