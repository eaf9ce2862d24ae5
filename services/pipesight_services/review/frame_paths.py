"""The paths of key frames that are not the present run's own."""

import re

from google.protobuf.duration_pb2 import Duration


def in_run(path: str, run: int) -> str:
    """A path that still names this picture after a later analysis."""
    return re.sub(r"^key-frames/(?=[0-9])", f"key-frames/run-{run}-", path)


def split_run(path: str) -> tuple[int, str] | None:
    """The way back."""
    parts = re.fullmatch(r"key-frames/run-([0-9]{1,9})-([0-9]{1,9}\.jpg)", path)
    return (int(parts[1]), f"key-frames/{parts[2]}") if parts else None


def at_time(time: Duration) -> str:
    """For a picture that a reviewer chose."""
    return f"key-frames/at-{time.ToMilliseconds()}.jpg"


def is_at_time(path: str) -> bool:
    return bool(re.fullmatch(r"key-frames/at-[0-9]{1,12}\.jpg", path))
