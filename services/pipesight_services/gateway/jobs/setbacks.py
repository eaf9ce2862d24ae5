"""Telling an outage, which is waited out, from a video that brings a model service down."""

import random

MOST_LOSSES = 5
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 10.0
_FURTHER_SECONDS = 30.0  # More than the steps that are under way at once.


class Setbacks:
    def __init__(self) -> None:
        self.losses = 0
        """Tries in a row on which a service that had been ready failed, with the video no further on."""
        self._furthest = 0.0
        self._wait = _FIRST_WAIT / 2

    def note_loss(self, seconds_read: float) -> None:
        # A video that only shares a service with the one to blame is cut off somewhere else each time.
        self.losses = 1 if seconds_read > self._furthest + _FURTHER_SECONDS else self.losses + 1
        self._furthest = max(self._furthest, seconds_read)

    def next_wait(self) -> float:
        """Uneven, so that the videos that one crash cut off do not start together again."""
        self._wait = min(2 * self._wait, _LONGEST_WAIT)
        return self._wait * random.uniform(0.5, 1.5)
