"""What is wrong at present. The terminal hears of each change, and the page shows the whole."""

import logging
import threading

_log = logging.getLogger(__name__)


class Notices:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_topic: dict[str, str] = {}

    def warn(self, topic: str, text: str) -> None:
        with self._lock:
            news, self._by_topic[topic] = self._by_topic.get(topic) != text, text
        if news:
            _log.warning("%s", text)

    def clear(self, topic: str, relief: str = "") -> None:
        with self._lock:
            was_wrong = self._by_topic.pop(topic, None)
        if was_wrong and relief:
            _log.info("%s", relief)

    def current(self) -> dict[str, str]:
        with self._lock:
            return dict(self._by_topic)
