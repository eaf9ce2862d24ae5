"""Loads networks on another core, while the first video is already being decoded."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

from pipesight_services.arrays import Array
from pipesight_services.inference.backend import Backend, Network


class BackgroundBackend:
    """A failure to load is raised when the network is first run, or by `wait`."""

    def __init__(self, opening: Callable[[], Backend]) -> None:
        self._loader = ThreadPoolExecutor(1, thread_name_prefix="load")
        self._backend = self._loader.submit(opening)
        self._networks: list[Future[Network]] = []

    def load(self, name: str) -> Network:
        self._networks.append(self._loader.submit(lambda: self._backend.result().load(name)))
        return _Awaited(self._networks[-1])

    def wait(self) -> None:
        for network in self._networks:
            network.result()


class _Awaited:
    def __init__(self, network: Future[Network]) -> None:
        self._network = network

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        return self._network.result().run(inputs)
