"""The folder of one video's result: JSON, key frames and the report. It is the same wherever it was made."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from pipesight.names import shown
from pipesight.serialization import to_json
from pipesight.v1.inspection_pb2 import Inspection

REPORT_NAME = "report.html"
_MESSAGE_NAME = "inspection.json"
_KEY_FRAME = re.compile(r"key-frames/[0-9]{1,9}\.jpg")
_FINGERPRINT_BYTES = 1 << 20
_MOST_NAME_BYTES = 120


def is_result_file(path: str) -> bool:
    return path in (REPORT_NAME, _MESSAGE_NAME) or bool(_KEY_FRAME.fullmatch(path))


def folder_name(video: Path) -> str:
    """The same for one video, and different for a namesake in another folder or on the next memory card."""
    with video.open("rb") as file:
        identity = os.fsencode(f"{video.resolve()}\0{video.stat().st_size}\0") + file.read(_FINGERPRINT_BYTES)
    stem = "".join(letter if letter.isprintable() else "_" for letter in shown(video.stem)).lstrip(".")
    stem = stem.encode()[:_MOST_NAME_BYTES].decode(errors="ignore")
    return f"{stem}-{hashlib.sha256(identity).hexdigest()[:8]}"


def write_folder(folder: Path, inspection: Inspection, content: Callable[[str], Iterable[bytes]]) -> None:
    """Replaces an earlier result, but only once the new one is whole. Users' own files stay.

    `content` gives the report or a key frame by its path. The message may come from a server, so a path in it
    that is not a key frame's raises ValueError.
    """
    frames = dict.fromkeys(finding.key_frame for finding in inspection.findings)
    if strange := [frame for frame in frames if not _KEY_FRAME.fullmatch(frame)]:
        raise ValueError(f"the result names a file that is not a key frame: {strange[0]!r}")
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as name:
        staging = Path(name)
        (staging / "key-frames").mkdir()
        for path in (*frames, REPORT_NAME):
            with (staging / path).open("wb") as file:
                file.writelines(content(path))
        (staging / _MESSAGE_NAME).write_text(to_json(inspection, indent=2) + "\n", encoding="utf-8")

        (folder / "key-frames").mkdir(parents=True, exist_ok=True)
        for earlier in (folder / "key-frames").glob("*.jpg"):
            if earlier.stem.isdigit():
                earlier.unlink()
        for path in (*frames, REPORT_NAME, _MESSAGE_NAME):
            (staging / path).replace(folder / path)
