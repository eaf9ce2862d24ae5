"""Knows which of the decoded frames damage has touched."""

from collections.abc import Iterable, Iterator

from pipesight_services.video.clock import Decoded, seconds
from pipesight_services.video.dispatcher import Sent
from pipesight_services.video.lane import Answer, Output

_STAMPS_KEPT = 256
_MOST_REORDERED = 16


class Decoder:
    def __init__(self, tick: float, in_decoding_order: bool) -> None:
        self._tick, self._in_decoding_order = tick, in_decoding_order
        self._stamps: dict[int, float | None] = {}
        self._sent = 0
        self._unanswered = 0
        self._damaged_at: int | None = None
        self._first_shown: int | None = None
        self._latest_serial = 0
        self._latest_stamp: float | None = None
        self.first_stamp: float | None = None
        """The timestamp of the first packet that is meant to be shown."""
        self.lost_start = False
        """The first frame out was not the first one in."""

    @property
    def damaged(self) -> bool:
        return self._damaged_at is not None

    def decode(self, answers: Iterable[tuple[Sent | None, Answer | None]]) -> Iterator[Decoded]:
        """Yields frames in display order."""
        for sent, answer in answers:
            if sent and answer:
                self._note(sent, answer.reorder_depth)
            if answer is None or answer.failed:
                self._damaged_at = self._sent
            else:
                yield from map(self._judge, answer.outputs)

    def undecoded_tail(self, period: float) -> float:
        """Seconds of packets that went in after the last frame that came out."""
        last, latest = self._stamps.get(self._sent), self._latest_stamp
        counted = (self._sent - self._latest_serial) * period  # The clock may have restarted among them.
        return counted if last is None or latest is None else max(last - latest, counted)

    def _note(self, sent: Sent, reorder_depth: int) -> None:
        self._sent = sent.serial
        self._stamps[self._sent] = sent.stamp
        if len(self._stamps) > _STAMPS_KEPT:
            del self._stamps[next(iter(self._stamps))]
        if self._first_shown is None and sent.shown:
            self._first_shown, self.first_stamp = self._sent, sent.stamp
        if sent.suspect:
            self._damaged_at = self._sent
        if sent.owes_frame:
            self._unanswered += 1
            # Each of a frame's two fields may be a packet.
            patience = 2 * reorder_depth + 4
            if self._unanswered > patience:
                self._damaged_at = max(self._sent - patience, self._damaged_at or 0)

    def _judge(self, output: Output) -> Decoded:
        serial = output.pts or self._sent
        skipped = serial - self._latest_serial - 1 if self.damaged and self._latest_serial else 0
        lost = skipped if skipped > _MOST_REORDERED else 0
        if not self._latest_serial:
            self.lost_start = serial != self._first_shown
            # No sound picture is sent before a key frame and shown after it.
            lost = serial - (self._first_shown or serial) if output.key else 0
        self._latest_serial, self._latest_stamp = serial, self._stamps.get(serial)
        self._unanswered = 0
        follows_loss = self.damaged
        if output.corrupt:
            self._damaged_at = max(serial, self._damaged_at or 0)
        elif output.key and serial > (self._damaged_at or 0):
            self._damaged_at = None
        stamp = seconds(output.dts, self._tick) if self._in_decoding_order else self._latest_stamp
        return Decoded(output.picture, stamp, not self.damaged, follows_loss, output.leans_forward, lost)
