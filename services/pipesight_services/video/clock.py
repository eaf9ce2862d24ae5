"""Turns a file's timestamps, which may be absent, restart or jump, into times that never run backwards."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from av import VideoFrame

MAX_FRAME_SPACING = 6.0
"""Recorders drop frames while nothing moves. Frames further apart than this leave a gap."""

_JITTER = 0.5
_LONGEST_MPEG_HOLE = 600.0
_PREDICTION_RANGE = 2.0


@dataclass(frozen=True)
class Decoded:
    frame: VideoFrame
    stamp: float | None
    """The file's own timestamp, in seconds."""
    sound: bool
    """Neither this picture nor any that it is predicted from is known to be damaged."""
    follows_loss: bool
    """Something went wrong after the frame before this one."""


def seconds(ticks: int | None, tick: float) -> float | None:
    return None if ticks is None else ticks * tick


class Clock:
    def __init__(self, period: float, may_jump: bool) -> None:
        """`may_jump` is for MPEG streams, where recordings with unrelated clocks get joined end to end."""
        self._period = period
        self._may_jump = may_jump
        self._stamp: float | None = None
        self._offset = 0.0
        self._time: float | None = None
        self.jumped = False
        """The latest frame came after a leap too long to be a hole, which takes up no time."""

    def advance(self, stamp: float | None) -> float:
        """Returns the time of the next frame in display order."""
        earliest = self._time or 0.0
        time = 0.0 if self._time is None else self._time + self._period
        self.jumped = False
        if stamp is not None:
            lead = stamp + self._offset - time
            self.jumped = self._stamp is not None and self._may_jump and lead > _LONGEST_MPEG_HOLE
            if self._stamp is None or self.jumped or (stamp <= self._stamp and lead < -_JITTER):
                self._offset = time - stamp
            elif stamp > self._stamp:
                time = max(stamp + self._offset, earliest)
            self._stamp = stamp
        self._time = time
        return time

    def predict(self, stamp: float) -> float | None:
        """The time that a frame not yet decoded will get, or None if the clock may change before then."""
        if self._stamp is None or abs(stamp - self._stamp) > _PREDICTION_RANGE:
            return None
        return stamp + self._offset


def without_stray_stamps(frames: Iterable[Decoded]) -> Iterator[Decoded]:
    """Drops a timestamp that both its neighbours contradict: it would shift all the rest of the video."""
    before: float | None = None
    held: Decoded | None = None
    for following in frames:
        if held is not None:
            stamp, after = held.stamp, following.stamp
            if before is None or stamp is None or after is None or before <= stamp <= after or after < before:
                before = stamp
                yield held
            else:
                yield replace(held, stamp=None)
        held = following
    if held is not None:
        yield held
