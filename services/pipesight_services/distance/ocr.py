"""RapidOCR's two networks, run directly.

Its own pipeline enlarges every picture and pads every line, which costs ten times what a counter needs, and
importing it costs more than reading one. The networks come with its wheel, so nothing is downloaded.
"""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

import pipesight_services.inference  # noqa: F401  Turns ONNX Runtime's telemetry off.
from pipesight_services.arrays import Array, Floats, Image
from pipesight_services.errors import BundleError
from pipesight_services.video.pictures import Area

LINE_HEIGHT = 48
_STRIDE = 32
_TEXT_LEVEL, _LEAST_SCORE = 0.3, 0.5
_GROWTH = 1.5
"""The detector marks only the core of a line."""


@dataclass(frozen=True)
class Line:
    text: str
    centres: Floats
    """Of each character, as a share of the picture's width."""
    confidences: Floats


class _Network:
    def __init__(self, name: str) -> None:
        import onnxruntime

        package = find_spec("rapidocr")
        files = sorted(Path(package.origin or "").parent.glob(f"models/*_{name}_*.onnx")) if package else []
        if not files:
            raise BundleError("reading the distance counter needs rapidocr: pip install 'pipesight[server]'")
        options = onnxruntime.SessionOptions()
        # The pictures are tiny, and the other cores are decoding.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(files[-1], options, providers=["CPUExecutionProvider"])
        listed = self._session.get_modelmeta().custom_metadata_map.get("character", "")
        self.alphabet = ["", *listed.splitlines(), " "]
        self.zeros = [code for code, letter in enumerate(self.alphabet) if letter in ("0", "O", "o")]

    def run(self, picture: Image, size: tuple[int, int]) -> Array:
        shrinks = size[0] < picture.shape[1] and size[1] < picture.shape[0]
        scaled = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        planes = scaled.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C") / 127.5 - 1
        return np.asarray(self._session.run(None, {"x": planes})[0][0])


_network = cache(_Network)


def find_lines(picture: Image, scale: float) -> list[Area]:
    """Level lines of text, in the picture's pixels. It is searched at `scale` times its size."""
    height, width = picture.shape[:2]
    across, down = (max(round(side * scale / _STRIDE), 1) * _STRIDE for side in (width, height))
    scores = _network("det").run(picture, (across, down))[0]
    _, parts, boxes, _ = cv2.connectedComponentsWithStats((scores > _TEXT_LEVEL).astype(np.uint8))
    lines = []
    for part, (left, top, wide, tall, _) in enumerate(boxes.tolist()):
        core = np.s_[top : top + tall, left : left + wide]
        if part and wide > tall > 1 and scores[core][parts[core] == part].mean() > _LEAST_SCORE:
            margin = _GROWTH * wide * tall / (2 * (wide + tall))
            x, y = width / across, height / down
            edges = (
                (left - margin) * x,
                (top - margin) * y,
                (left + wide + margin) * x,
                (top + tall + margin) * y,
            )
            lines.append(Area(*map(round, edges)))
    return lines


def read_line(picture: Image, width: int) -> Line:
    """The picture is scaled to `width` by LINE_HEIGHT. The cost goes by that width."""
    network = _network("rec")
    scores = network.run(picture, (max(round(width / 8), 2) * 8, LINE_HEIGHT))
    best = scores.argmax(axis=1)
    firsts = np.flatnonzero(np.diff(best, prepend=-1))
    centres = (firsts + np.append(firsts[1:], len(best))) / (2 * len(best))
    # Doubt between a zero and the letter is no doubt about a number.
    sure = np.where(np.isin(best, network.zeros), scores[:, network.zeros].sum(axis=1), scores.max(axis=1))
    confidences = np.maximum.reduceat(sure, firsts)
    written = best[firsts] > 0
    text = "".join(network.alphabet[code][:1] for code in best[firsts][written])
    return Line(text, centres[written], confidences[written])
