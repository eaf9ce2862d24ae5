"""The state of a training run, saved so that a run killed at any moment resumes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import torch

from pipesight_services.errors import InputError


class Stateful(Protocol):
    def state_dict(self) -> Mapping[str, Any]: ...
    def load_state_dict(self, state_dict: dict[str, Any], /) -> object: ...


class Checkpoint:
    """`identity` is whatever must not change between a run and its resumption."""

    def __init__(self, path: Path, identity: dict[str, Any], parts: Mapping[str, Stateful]) -> None:
        self._path, self._identity, self._parts = path, identity, parts

    def restore(self, epochs: int) -> int:
        """Load the saved state, if there is one, and return how many of `epochs` it had finished."""
        if not self._path.exists():
            return 0
        saved = torch.load(self._path, map_location="cpu", weights_only=True)
        if changed := [key for key, value in self._identity.items() if saved["identity"].get(key) != value]:
            raise InputError(
                f"{self._path.parent} holds a run with other {' and '.join(changed)}; choose a new --out"
            )
        if saved["epochs"] > epochs:
            raise InputError(
                f"{self._path.parent} holds a run of {saved['epochs']} epochs, more than {epochs}"
            )
        for name, part in self._parts.items():
            part.load_state_dict(saved["parts"][name])
        return int(saved["epochs"])

    def save(self, epochs: int) -> None:
        parts = {name: part.state_dict() for name, part in self._parts.items()}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        partial = self._path.with_suffix(".partial")
        torch.save({"identity": self._identity, "epochs": epochs, "parts": parts}, partial)
        partial.replace(self._path)
