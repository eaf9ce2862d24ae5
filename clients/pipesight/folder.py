"""The folder of one video's result: JSON, key frames and the report. It is the same wherever it was made."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from pipesight.names import shown
from pipesight.serialization import to_json
from pipesight.v1.inspection_pb2 import Inspection

REPORT_NAME = "report.html"
MESSAGE_NAME = "inspection.json"
_KEY_FRAME = re.compile(r"key-frames/[0-9a-z-]{1,40}\.jpg")
_EXPORT = re.compile(r"[A-Za-z][\w-]{0,60}\.(html|csv|xml|txt)", re.ASCII)
_FINGERPRINT_BYTES = 1 << 20
_MOST_NAME_BYTES = 120


def is_result_file(path: str) -> bool:
    return path in (REPORT_NAME, MESSAGE_NAME) or bool(_KEY_FRAME.fullmatch(path))


def folder_name(video: Path) -> str:
    """The same for one video, and different for a namesake in another folder or on the next memory card."""
    with video.open("rb") as file:
        identity = os.fsencode(f"{video.resolve()}\0{video.stat().st_size}\0") + file.read(_FINGERPRINT_BYTES)
    stem = "".join(letter if letter.isprintable() else "_" for letter in shown(video.stem)).lstrip(".")
    stem = stem.encode()[:_MOST_NAME_BYTES].decode(errors="ignore")
    return f"{stem}-{hashlib.sha256(identity).hexdigest()[:8]}"


def key_frames(inspection: Inspection) -> list[str]:
    """Their paths in its folder."""
    reviewed = (one.key_frame for one in inspection.observations if one.key_frame)
    return list(dict.fromkeys([*(one.key_frame for one in inspection.findings), *reviewed]))


def write_folder(folder: Path, inspection: Inspection, content: Callable[[str], Iterable[bytes]]) -> None:
    """Replaces an earlier result, but only once the new one is whole. Users' own files stay.

    `content` gives the report or a key frame by its path. The message may come from a server, so a path in it
    that is not a key frame's raises ValueError.
    """
    frames = key_frames(inspection)
    if strange := [frame for frame in frames if not _KEY_FRAME.fullmatch(frame)]:
        raise ValueError(f"the result names a file that is not a key frame: {strange[0]!r}")
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as name:
        staging = Path(name)
        (staging / "key-frames").mkdir()
        for path in (*frames, REPORT_NAME):
            with (staging / path).open("wb") as file:
                file.writelines(content(path))
        (staging / MESSAGE_NAME).write_bytes(_stored(inspection))

        (folder / "key-frames").mkdir(parents=True, exist_ok=True)
        for earlier in (folder / "key-frames").glob("*.jpg"):
            if earlier.stem.isdigit():
                earlier.unlink()
        for path in (*frames, REPORT_NAME, MESSAGE_NAME):
            (staging / path).replace(folder / path)


def write_message(folder: Path, inspection: Inspection) -> None:
    replace_file(folder / MESSAGE_NAME, _stored(inspection))


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes an export. It may come from a server, so a path that is no export's raises ValueError."""
    if strange := [path for path in files if not (_EXPORT.fullmatch(path) or _KEY_FRAME.fullmatch(path))]:
        raise ValueError(f"the export names a file that no export has: {strange[0]!r}")
    for path, content in reversed(list(files.items())):  # Pictures come before what names them.
        replace_file(folder / path, content)


def replace_file(path: Path, content: bytes) -> None:
    """Whole or not at all. A file that has this content already is not touched."""
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as staging:
        Path(staging, path.name).write_bytes(content)
        try:
            Path(staging, path.name).replace(path)
        except OSError as error:  # On Windows, Excel locks the file that it shows.
            raise OSError(error.errno, error.strerror, str(path)) from error


def _stored(inspection: Inspection) -> bytes:
    return (to_json(inspection, indent=2) + "\n").encode()
