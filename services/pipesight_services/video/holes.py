"""Tells frames that were lost from frames that were never recorded.

A demuxer that meets damage skips to the next packet it recognises and says nothing, which looks just like a
recorder that drops frames while the camera stands still.
"""

from collections import deque

from pipesight_services.video.container import MPEG_STREAMS

RESYNCHRONISING_FORMATS = ("asf", "matroska", "flv", *MPEG_STREAMS)
_CONSTANT_RATE_CODECS = ("mpeg1video", "mpeg2video")
_HISTORY = 8
_LEAP_RATIO = 1.6
_FULL_RATE_STEP = 0.11
_FRAMING_BYTES = 256


class HoleDetector:
    def __init__(self, family: str, codec: str) -> None:
        self._mpeg_stream = family in MPEG_STREAMS
        self._constant_rate = self._mpeg_stream and codec in _CONSTANT_RATE_CODECS
        self._skips_bytes = family in RESYNCHRONISING_FORMATS
        self._stamp: float | None = None
        self._steps: deque[float] = deque(maxlen=_HISTORY)
        self._unexplained: int | None = None
        self._usual_overhead = 0

    def follows_loss(self, pts: float | None, dts: float | None, unexplained: int | None) -> bool:
        """Takes each video packet's timestamps, and how many bytes before it belong to no packet."""
        # Only MPEG streams store dts. Elsewhere FFmpeg derives it, and it shows a hole some packets late.
        stamp = dts if self._mpeg_stream or pts is None else pts
        if stamp is None:
            return False
        step = 0.0 if self._stamp is None else stamp - self._stamp
        overhead = 0 if unexplained is None or self._unexplained is None else unexplained - self._unexplained
        lost = len(self._steps) == _HISTORY and self._is_loss(step, overhead)
        self._stamp, self._unexplained = stamp, unexplained
        self._steps.append(step)
        if not lost:
            self._usual_overhead = max(self._usual_overhead, overhead)
        return lost

    def _is_loss(self, step: float, overhead: int) -> bool:
        longest = max(self._steps)
        if longest <= 0 or step <= _LEAP_RATIO * longest:
            return False
        if self._constant_rate:
            steady = longest < min(_LEAP_RATIO * min(self._steps), _FULL_RATE_STEP)
            return steady and step > 2.5 * longest  # One dropped frame is common in captures from tape.
        # An MPEG stream goes on sending tables and padding while there are no frames.
        expected = self._usual_overhead * (step / longest if self._mpeg_stream else 2)
        return self._skips_bytes and overhead > expected + _FRAMING_BYTES
