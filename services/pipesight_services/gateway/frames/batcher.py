"""One detector for every stream."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from pipesight_services.arrays import Image
from pipesight_services.batching import DEFAULT_BATCH_SIZE
from pipesight_services.detector.boxes import Boxes
from pipesight_services.detector.detector import Detector
from pipesight_services.runtime.stages import timed


@dataclass(frozen=True)
class _Waiting:
    image: Image
    confidence: float
    boxes: Future[Boxes] = field(default_factory=Future)


class BatchingDetector:
    """Pictures that arrive while one batch runs make up the next, so that none waits for company."""

    def __init__(self, detector: Callable[[], Detector]) -> None:
        self._detector = detector
        self._waiting: deque[_Waiting] = deque()
        self._runner = ThreadPoolExecutor(1, thread_name_prefix="frames")

    def detect(self, images: Sequence[Image], confidence: float) -> list[Boxes]:
        own = [_Waiting(image, confidence) for image in images]
        for one in own:
            self._waiting.append(one)
            self._runner.submit(self._run_batch)
        return [one.boxes.result() for one in own]

    def _run_batch(self) -> None:
        batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), DEFAULT_BATCH_SIZE))]
        if not batch:
            return
        try:
            with timed("stream_detector"):
                # A weak box never suppresses a stronger one, so filtering afterwards changes nothing.
                least = min(one.confidence for one in batch)
                found = self._detector().detect([one.image for one in batch], least)
        except Exception as error:
            for one in batch:
                one.boxes.set_exception(error)
        else:
            for one, boxes in zip(batch, found, strict=True):
                one.boxes.set_result(boxes[boxes.confidences >= one.confidence])
