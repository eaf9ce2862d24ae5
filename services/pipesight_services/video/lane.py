"""One codec at work on a thread of its own.

FFmpeg's own threads cost a sixth more in all, and report damage late or not at all.
"""

import queue
import threading
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple

import av
from av.video.codeccontext import VideoCodecContext
from av.video.frame import PictureType

from pipesight_services.video.clock import Picture
from pipesight_services.video.shape import is_sliver

_HELD_PIXELS = 56_000_000
_LEAST_WEIGHT = _HELD_PIXELS // 64
_HANDED_TOGETHER = _HELD_PIXELS // 4
_SPARE_KEPT = 64


class Output(NamedTuple):
    """A frame that came out. A spare one's picture is dropped at once, so that a lane can run far ahead."""

    pts: int | None
    dts: int | None
    corrupt: bool
    key: bool
    leans_forward: bool
    picture: Picture | None


class Answer(NamedTuple):
    outputs: list[Output]
    failed: bool
    reorder_depth: int


class Lane:
    """Gives one answer for each packet that it is sent, in order."""

    def __init__(self, codec: VideoCodecContext, primer: "av.Packet[Any] | None" = None) -> None:
        """`primer` is decoded first, only for what the codec learns from it."""
        self._codec = codec
        self._packets: queue.SimpleQueue[tuple[av.Packet[Any] | None, bool]] = queue.SimpleQueue()
        self._done: queue.SimpleQueue[list[Answer] | BaseException] = queue.SimpleQueue()
        self._taken: deque[Answer] = deque()
        self._spare: deque[int | None] = deque(maxlen=_SPARE_KEPT)
        self._room, self._held, self._closed = threading.Condition(), 0, False
        self._thread = threading.Thread(target=self._work, args=(primer,), name="decode", daemon=True)
        self._thread.start()

    def send(self, packet: "av.Packet[Any] | None", spare: bool = False) -> None:
        """None brings out the frames that are held back, after which the codec can start afresh."""
        self._packets.put((packet, spare))

    def answer(self) -> Answer:
        if not self._taken:
            if isinstance(answers := self._done.get(), BaseException):
                raise answers
            self._taken.extend(answers)
        answer = self._taken.popleft()
        if weight := _weight(answer):
            with self._room:
                self._held -= weight
                self._room.notify()
        return answer

    def close(self) -> None:
        with self._room:
            self._closed = True
            self._room.notify()
        self.send(None)
        self._thread.join()

    def _work(self, primer: "av.Packet[Any] | None") -> None:
        answers: list[Answer] = []
        weight = 0
        try:
            if primer is not None:
                self._decode(primer, spare=False)
                self._decode(None, spare=False)
            while not self._closed:
                answers.append(self._decode(*self._packets.get()))
                weight += _weight(answers[-1])
                # Each change of thread leaves the caches cold, so the reader is woken seldom.
                if weight >= _HANDED_TOGETHER or self._packets.empty():
                    self._done.put(answers)
                    with self._room:
                        self._held += weight
                        self._room.wait_for(lambda: self._held < _HELD_PIXELS or self._closed)
                    answers, weight = [], 0
        except BaseException as error:
            self._done.put(error)

    def _decode(self, packet: "av.Packet[Any] | None", spare: bool) -> Answer:
        if spare and packet is not None:
            self._spare.append(packet.pts)
        self._codec.skip_frame = "NONREF" if spare else "DEFAULT"
        frames = None
        with suppress(av.FFmpegError):
            frames = self._codec.decode(packet)
        answer = Answer(list(map(self._output, frames or [])), frames is None, self._codec.reorder_depth)
        if packet is None and self._codec.is_open:
            self._codec.flush_buffers()
        return answer

    def _output(self, frame: av.VideoFrame) -> Output:
        wanted = frame.key_frame or frame.pts not in self._spare
        picture = Picture(frame, float(self._codec.sample_aspect_ratio or 1)) if wanted else None
        leans_forward = frame.pict_type == PictureType.B
        corrupt = frame.is_corrupt or is_sliver(frame.width, frame.height)
        return Output(frame.pts, frame.dts, corrupt, frame.key_frame, leans_forward, picture)


def _weight(answer: Answer) -> int:
    frames = (output.picture.frame for output in answer.outputs if output.picture)
    return sum(max(frame.width * frame.height, _LEAST_WEIGHT) for frame in frames)
