"""A queue of one, which is how live video keeps its delay from growing."""

import threading
from typing import Generic, TypeVar

_T = TypeVar("_T")


class Newest(Generic[_T]):
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._item: _T | None = None
        self._closed = False
        self.dropped = 0

    @property
    def exhausted(self) -> bool:
        return self._closed and self._item is None

    def put(self, item: _T) -> bool:
        """Whether it took the place of one that was waiting."""
        with self._changed:
            replaced, self._item = self._item is not None, item
            self.dropped += replaced
            self._changed.notify()
        return replaced

    def take(self, timeout: float) -> _T | None:
        with self._changed:
            self._changed.wait_for(lambda: self._item is not None or self._closed, timeout)
            item, self._item = self._item, None
        return item

    def close(self) -> None:
        """What is waiting can still be taken."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
