"""The folder of one video's result: JSON, key frames and the report."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pipesight.serialization import to_json
from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.inspection.report import render_report
from pipesight_services.paths import shown

REPORT_NAME = "report.html"
_FINGERPRINT_BYTES = 1 << 20
_MOST_NAME_BYTES = 120


def folder_name(video: Path) -> str:
    """The same for one video, and different for a namesake in another folder or on the next memory card."""
    with video.open("rb") as file:
        identity = os.fsencode(f"{video.resolve()}\0{video.stat().st_size}\0") + file.read(_FINGERPRINT_BYTES)
    stem = "".join(letter if letter.isprintable() else "_" for letter in shown(video.stem)).lstrip(".")
    stem = stem.encode()[:_MOST_NAME_BYTES].decode(errors="ignore")
    return f"{stem}-{hashlib.sha256(identity).hexdigest()[:8]}"


def write_folder(folder: Path, inspection: Inspection, key_frames: Sequence[bytes]) -> None:
    """Replaces an earlier result, but only once the new one is whole. Users' own files stay."""
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as name:
        staging = Path(name)
        frames = [finding.key_frame for finding in inspection.findings]
        (staging / "key-frames").mkdir()
        for frame, jpeg in zip(frames, key_frames, strict=True):
            (staging / frame).write_bytes(jpeg)
        with (staging / REPORT_NAME).open("w", encoding="utf-8") as page:
            page.writelines(render_report(inspection, key_frames))
        (staging / "inspection.json").write_text(to_json(inspection, indent=2) + "\n", encoding="utf-8")

        (folder / "key-frames").mkdir(parents=True, exist_ok=True)
        for earlier in (folder / "key-frames").glob("*.jpg"):
            if earlier.stem.isdigit():
                earlier.unlink()
        for file in (*frames, REPORT_NAME, "inspection.json"):
            (staging / file).replace(folder / file)
