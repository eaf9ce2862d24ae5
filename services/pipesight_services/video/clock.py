"""Turns a file's timestamps, which may be absent, restart or jump, into times that never run backwards."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from av import VideoFrame

from pipesight_services.errors import InputError

MAX_FRAME_SPACING = 6.0
"""Recorders drop frames while nothing moves. Frames further apart than this leave a gap."""

_JITTER = 0.5
_CATCHING_UP = 0.9
"""The pace of time while the stamps are behind it. If it stood still, those frames would never be sampled."""
_LONGEST_MPEG_HOLE = 600.0
_MOST_FRAMES_A_SECOND = 250
_LONGEST_BURST = 180
"""Frames that a recorder may stamp almost alike, when a stalled link delivers them together."""


@dataclass(frozen=True)
class Picture:
    frame: VideoFrame
    pixel_aspect: float
    """As the codec stated it for this frame."""


@dataclass(frozen=True)
class Decoded:
    picture: Picture | None
    """None if no sampling slot needs it."""
    stamp: float | None
    """The file's own timestamp, in seconds."""
    sound: bool
    """Neither this picture nor any that it is predicted from is known to be damaged."""
    follows_loss: bool
    """Something went wrong after the frame before this one."""
    leans_forward: bool = False
    """It is predicted from a later picture too."""
    lost_before: int = 0
    """The packets before it that gave no frame, where they are too many to be reordering."""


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
        self._burst = 0.0
        self.jumped = False
        """The latest frame came after a leap too long to be a hole, which takes up no time."""

    def advance(self, stamp: float | None, lost_before: int = 0) -> float:
        """Returns the time of the next frame in display order. Lost ones count where no stamp tells more."""
        earliest = self._time or 0.0
        time = 0.0 if self._time is None else self._time + (1 + lost_before) * self._period
        self.jumped = False
        if stamp is not None:
            lead = stamp + self._offset - time
            self.jumped = self._stamp is not None and self._may_jump and lead > _LONGEST_MPEG_HOLE
            if self._stamp is None or self.jumped or (stamp <= self._stamp and lead < -_JITTER):
                self._offset = time - stamp
            elif stamp > self._stamp:
                least_step = _CATCHING_UP * min(stamp - self._stamp, self._period)
                time = max(stamp + self._offset, earliest + least_step)
            self._stamp = stamp
        self._time = time
        # Sampling by such times would pass over nearly all of the pipe, and leave no gap to show for it.
        self._burst = max(self._burst + 1 - (time - earliest) * _MOST_FRAMES_A_SECOND, 0.0)
        if self._burst > _LONGEST_BURST:
            raise InputError(
                f"the timestamps are wrong: at {time:.1f} s they give over {_MOST_FRAMES_A_SECOND} frames"
                " a second; save the video again at its true frame rate"
            )
        return time

    def predict(self, stamp: float) -> float | None:
        """The time that a frame not yet decoded will get, if the clock does not leap before then."""
        return None if self._stamp is None else stamp + self._offset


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
