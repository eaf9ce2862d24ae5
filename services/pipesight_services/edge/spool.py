"""Surveys on disk, each in a folder with its manifest. Whenever the power goes, what is left makes sense."""

from __future__ import annotations

import json
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel

from pipesight_services.durable import sync
from pipesight_services.edge.notices import Notices
from pipesight_services.errors import SettingsError

FORMAT_VERSION = 1
_MANIFEST = "survey.json"
_SPENT = ".spent"


class Segment(BaseModel, extra="forbid"):
    """Times are in seconds from the survey's start. The last two fields are set when it is closed."""

    start: float
    end: float | None = None
    frames: int = 0


class Manifest(BaseModel, extra="forbid"):
    format_version: int = FORMAT_VERSION
    source: str
    node: str
    live: bool
    details: dict[str, Any] = {}
    """What the operator stated: fields of an Inspection, as JSON."""
    by_operator: bool = False
    simulated: bool = False
    expected_end: float = 0.0
    """Where a file's end will fall."""
    segments: list[Segment] = []
    holes: list[tuple[float, float]] = []
    closed: bool = False
    size_bytes: int = 0
    sha256: str = ""
    """Set once the segments have been joined. From then on, every upload sends the same bytes."""
    attempt: int = 1
    """Part of the request id. It changes only when the gateway can no longer complete the last request."""


def replace_durably(draft: Path, path: Path) -> None:
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def bytes_in(folder: Path) -> int:
    total = 0
    for path in folder.glob("*.mkv"):
        with suppress(FileNotFoundError):  # It has just been delivered.
            total += path.stat().st_size
    return total


@dataclass
class Survey:
    folder: Path
    manifest: Manifest

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def video(self) -> Path:
        return self.folder / "video.mkv"

    def segment_path(self, index: int) -> Path:
        return self.folder / f"segment-{index:05}.mkv"

    def save(self) -> None:
        draft = self.folder / f"{_MANIFEST}.new"
        draft.write_text(self.manifest.model_dump_json(), encoding="utf-8")
        replace_durably(draft, self.folder / _MANIFEST)

    def remove(self) -> None:
        """At a stroke: half a survey would look like one that was damaged."""
        spent = self.folder.rename(self.folder.with_suffix(_SPENT))
        sync(spent.parent)
        shutil.rmtree(spent)


class Spool:
    def __init__(self, folder: Path, notices: Notices) -> None:
        self.folder = folder
        self._notices = notices

    def create(self, manifest: Manifest) -> Survey:
        name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:16]}"
        draft = Survey(self.folder / f"{name}{_SPENT}", manifest)
        draft.folder.mkdir()
        draft.save()
        replace_durably(draft.folder, self.folder / name)
        return Survey(self.folder / name, manifest)

    def folders(self) -> list[Path]:
        return sorted(path for path in self.folder.iterdir() if path.is_dir() and path.suffix != _SPENT)

    def surveys(self) -> Iterator[Survey]:
        """Oldest first. One that cannot be read is reported, and left as it is."""
        for folder in self.folders():
            try:
                fields = json.loads((folder / _MANIFEST).read_bytes())
                if (version := fields["format_version"]) != FORMAT_VERSION:
                    raise SettingsError(
                        f"it has format {version!r}, and this Pipesight reads {FORMAT_VERSION}"
                    )
                survey = Survey(folder, Manifest.model_validate(fields))
            except (OSError, ValueError, LookupError, TypeError, SettingsError) as error:
                cause = error if isinstance(error, SettingsError) else f"its {_MANIFEST} is damaged"
                self._notices.warn(folder.name, f"{folder} cannot be delivered: {cause}")
            else:
                yield survey


@contextmanager
def open_spool(data_dir: Path, notices: Notices) -> Iterator[Spool]:
    folder = data_dir.resolve() / "spool"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = FileLock(folder / "lock", timeout=1).acquire()
    except Timeout as error:
        raise SettingsError(f"another agent is using {data_dir}; give each its own --data-dir") from error
    with held:
        for spent in folder.glob(f"*{_SPENT}"):
            shutil.rmtree(spent)
        yield Spool(folder, notices)
