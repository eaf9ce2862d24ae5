"""Puts the self-test between any backend and its users."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pipesight_services.arrays import Array
from pipesight_services.errors import BundleError, PipesightError, UnavailableError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.self_test import find_fault

if TYPE_CHECKING:
    from pipesight_services.inference.backend import Backend, Network


class SelfTestedBackend:
    def __init__(self, bundle: Bundle, backend: Backend) -> None:
        self._bundle, self._backend = bundle, backend

    def load(self, name: str) -> SelfTestedNetwork:
        try:
            return SelfTestedNetwork(self._bundle, name, self._backend.load(name))
        except (PipesightError, ImportError, OSError):
            raise
        except Exception as error:  # Each runtime has errors of its own, of many lines.
            cause = str(error).strip().rpartition("\n")[2]
            raise BundleError(f"bundle {self._bundle.folder}: cannot run {name}.onnx: {cause}") from error


class SelfTestedNetwork:
    def __init__(self, bundle: Bundle, name: str, network: Network) -> None:
        self._name, self._network, self._test = name, network, bundle.self_test(name)
        self._proven = False
        self._prove()

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        try:
            if not self._proven:
                self._prove()
            return self._network.run(inputs)
        except UnavailableError:
            self._proven = False  # Triton may come back with plans that were built anew.
            raise

    def _prove(self) -> None:
        if fault := find_fault(self._test, self._network.run):
            raise BundleError(
                f"the {self._name} network failed its self-test and will not serve: {fault};"
                " try --precision float32, or another backend"
            )
        self._proven = True
