"""Compiled networks on disk. An engine works only with the device and the runtime that built it."""

import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path

from filelock import FileLock

from pipesight_services.inference.bundle import sha256

FORMAT_VERSION = 1
"""Raise it when the same graph would be built differently."""
_DIGEST_BYTES = 32


@dataclass(frozen=True)
class EngineKey:
    network: str
    graph_hash: str
    runtime: str
    device: str
    precision: str
    settings: str
    """Whatever else the build depends on."""

    @property
    def file_name(self) -> str:
        legible = f"{self.network}-{self.graph_hash[:12]}-{self.runtime}-{self.device}-{self.precision}"
        exact = sha256(repr((FORMAT_VERSION, astuple(self))).encode())[:12]
        return re.sub(r"[^A-Za-z0-9.]+", "-", legible) + f"-{exact}.engine"


class EngineCache:
    """A file is the plan's SHA-256 and then the plan, so a damaged one is built again and never loaded."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or default_folder()

    def path(self, key: EngineKey) -> Path:
        return self.folder / key.file_name

    def keep_newest(self, count: int) -> None:
        for path in sorted(self.folder.glob("*.engine"), key=lambda path: path.stat().st_mtime)[:-count]:
            path.unlink()

    def plan(self, key: EngineKey, build: Callable[[], bytes]) -> bytes:
        path = self.path(key)
        if plan := _read(path):
            return plan
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # One build at a time: two would share a Jetson's memory, and spoil each other's kernel timings.
        with FileLock(self.folder / "build.lock"):
            if not (plan := _read(path)):
                plan = build()
                partial = path.with_suffix(".partial")
                partial.write_bytes(hashlib.sha256(plan).digest() + plan)
                partial.replace(path)
        return plan


def default_folder() -> Path:
    """The variable serves the commands that have no --engine-cache."""
    if chosen := os.environ.get("PIPESIGHT_ENGINE_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pipesight", "engines")


def _read(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return None
    digest, plan = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
    return plan if hashlib.sha256(plan).digest() == digest else None
