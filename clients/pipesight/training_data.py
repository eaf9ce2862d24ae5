"""A folder of training data that grows by one reviewed inspection at a time.

It is in the YOLO layout for `train detector`, and has `videos/` and `log.csv` for `train localizer`.
"""

from __future__ import annotations

import csv
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from pipesight.folder import replace_file
from pipesight.training_stills import training_stills
from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.survey_pb2 import DECISION_ACCEPTED
from pipesight.wording import seconds

if TYPE_CHECKING:
    from pipesight.client import Client

_FORMAT_VERSION = 1
_INDEX_NAME = "training-data.json"
_PIPES_PER_HELD_OUT = 5
_USUAL_SUFFIXES = (".mp4", ".mov", ".avi", ".wmv", ".mkv", ".ts")


@dataclass(frozen=True)
class Exported:
    stills: int
    split: str
    no_video_because: str


def add_training_data(client: Client, inspection: Inspection, folder: Path) -> Exported:
    """Replaces what the folder had of this inspection. Raises ValueError for a folder that is not its own."""
    if not (name := re.fullmatch(r"inspections/([0-9a-z-]+)", inspection.name)):
        raise ValueError(f"{inspection.name!r} is not an inspection's name")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        index = _read_index(folder)
        # By pipe, or two views of one defect would fall on both sides. The second pipe is the first held out.
        held_out = len(index["splits"]) % _PIPES_PER_HELD_OUT == 1
        pipe = _pipe(inspection) or name[1]
        split = index["splits"].setdefault(pipe, "val" if held_out else "train")
        stills = _stills(client, inspection, index["labels"], f"{split}/{name[1]}")
        no_video_because = _why_no_video(inspection, folder, video := _video_name(name[1], inspection))
        index["videos"].pop(video, None)
        if no_video_because:
            (folder / "videos" / video).unlink(missing_ok=True)
        else:
            index["videos"][video] = [(*row, pipe) for row in _logged(inspection)]
            if not (folder / "videos" / video).exists():
                (folder / "videos").mkdir(exist_ok=True)
                client.download_video(inspection.name, folder / "videos" / video)
        _write_index(folder, index)
        for earlier in (*folder.glob(f"images/*/{name[1]}-*"), *folder.glob(f"labels/*/{name[1]}-*")):
            if earlier.relative_to(folder).as_posix() not in stills:
                earlier.unlink()
        for path, content in stills.items():
            replace_file(folder / path, content)
    return Exported(len(stills) // 2, split, no_video_because)


def _stills(client: Client, inspection: Inspection, labels: list[str], prefix: str) -> dict[str, bytes]:
    files = {}
    for observation, boxes in training_stills(inspection):
        stem, lines = f"{prefix}-{observation.key_time.ToMilliseconds()}", []
        for label, box in boxes:
            if label not in labels:
                labels.append(label)
            place = (box.left + box.right) / 2, (box.top + box.bottom) / 2
            numbers = (f"{value:.6f}" for value in (*place, box.right - box.left, box.bottom - box.top))
            lines.append(f"{labels.index(label)} {' '.join(numbers)}\n")
        files[f"labels/{stem}.txt"] = "".join(lines).encode()  # First: a picture without one is sound pipe.
        files[f"images/{stem}.jpg"] = client.read_file(inspection.name, observation.key_frame, inspection.run)
    return files


def _pipe(inspection: Inspection) -> str:
    pipe = inspection.pipe
    manholes = sorted((pipe.upstream_manhole, pipe.downstream_manhole))
    # Some cameras add "~G" or "~1" to the name of a pipe's second video.
    file = PureWindowsPath(inspection.source).stem.partition("~")[0]
    return (pipe.id or (" ".join(manholes) if all(manholes) else file)).strip().casefold()


def _video_name(inspection_id: str, inspection: Inspection) -> str:
    """Training picks videos out of a folder by their suffix, and then reads each by its content."""
    suffix = PureWindowsPath(inspection.source).suffix.lower()
    return inspection_id + (suffix if suffix in _USUAL_SUFFIXES else ".mpg")


def _why_no_video(inspection: Inspection, folder: Path, video: str) -> str:
    if not inspection.review.HasField("sign_off"):
        return "it is not signed off"  # What has no row in the log is learnt as sound pipe.
    if not inspection.coverage.seen_fraction:
        return "none of it could be seen"
    if inspection.upload.HasField("remove_time") and not (folder / "videos" / video).exists():
        return "the server has removed its video"
    return ""


def _logged(inspection: Inspection) -> list[tuple[str, str]]:
    accepted = (one for one in inspection.observations if one.decision == DECISION_ACCEPTED)
    return [(f"{seconds(one.key_time):.3f}", one.label) for one in accepted] or [("", "clean")]


def _read_index(folder: Path) -> dict[str, Any]:
    if (folder / _INDEX_NAME).exists():
        index: dict[str, Any] = json.loads((folder / _INDEX_NAME).read_bytes())
        if index.get("format_version") != _FORMAT_VERSION:
            raise ValueError(f"{folder} was written by another version of Pipesight")
        return index
    if (folder / "data.yaml").exists() or (folder / "log.csv").exists():
        raise ValueError(
            f"{folder} holds other training data: export to a folder of its own, and train on both"
        )
    return {"format_version": _FORMAT_VERSION, "labels": [], "splits": {}, "videos": {}}


def _write_index(folder: Path, index: dict[str, Any]) -> None:
    replace_file(folder / _INDEX_NAME, json.dumps(index, indent=1).encode())
    replace_file(folder / "data.yaml", f"names: {json.dumps(index['labels'], ensure_ascii=False)}\n".encode())
    writer = csv.writer(log := io.StringIO())
    writer.writerow(("video", "time", "code", "pipe"))
    for video, rows in index["videos"].items():
        # A spreadsheet would run a cell that starts like a formula.
        writer.writerows([video, *(re.sub(r"^\W+", "", cell) for cell in row)] for row in rows)
    replace_file(folder / "log.csv", log.getvalue().encode())
