"""The first GPU, through CUDA's driver API, which needs nothing of the toolkit."""

import weakref
from typing import Any

from pipesight_services.arrays import Array
from pipesight_services.errors import PipesightError, SettingsError


class CudaDevice:
    def __init__(self) -> None:
        try:
            from cuda.bindings import driver

            self._driver = driver
            self.call("cuInit", 0)
        except ImportError as error:
            raise SettingsError(f"TensorRT needs pipesight[tensorrt] ({error})") from error
        except (RuntimeError, PipesightError) as error:  # The bindings raise when there is no driver.
            cause = str(error).partition("\n")[0]
            raise SettingsError(f"TensorRT needs an NVIDIA GPU and its driver: {cause}") from error
        device = self.call("cuDeviceGet", 0)
        # TensorRT works in the primary context too, so the two share memory.
        self._context = self.call("cuDevicePrimaryCtxRetain", device)
        self.activate()
        name = self.call("cuDeviceGetName", 256, device).partition(b"\0")[0].decode()
        # Every Orin is called "Orin", but their counts of multiprocessors differ.
        major, minor, processors = (
            self.call("cuDeviceGetAttribute", attribute, device)
            for attribute in (
                driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
            )
        )
        self.name = f"{name} sm{major}{minor}x{processors}"

    def call(self, function: str, *arguments: object) -> Any:
        status, *results = getattr(self._driver, function)(*arguments)
        if status != self._driver.CUresult.CUDA_SUCCESS:
            raise PipesightError(f"CUDA's {function} failed with {status.name}")
        return results[0] if results else None

    def activate(self) -> None:
        """Each thread must, before it uses the GPU."""
        self.call("cuCtxSetCurrent", self._context)


class CudaStream:
    """A queue of work, and a buffer for each tensor that grows to the largest size that it has had."""

    def __init__(self, device: CudaDevice) -> None:
        self._device = device
        self.handle = int(device.call("cuStreamCreate", 0))
        self._buffers: dict[str, tuple[int, int]] = {}
        weakref.finalize(self, _release, device, self.handle, self._buffers).atexit = False

    def buffer(self, name: str, size: int) -> int:
        if name in self._buffers and self._buffers[name][1] < size:
            self._device.call("cuMemFree", self._buffers.pop(name)[0])
        if name not in self._buffers:
            self._buffers[name] = int(self._device.call("cuMemAlloc", size)), size
        return self._buffers[name][0]

    def upload(self, address: int, array: Array) -> None:
        self._device.call("cuMemcpyHtoDAsync", address, array.ctypes.data, array.nbytes, self.handle)

    def download(self, address: int, array: Array) -> None:
        self._device.call("cuMemcpyDtoHAsync", array.ctypes.data, address, array.nbytes, self.handle)

    def wait(self) -> None:
        self._device.call("cuStreamSynchronize", self.handle)


def _release(device: CudaDevice, stream: int, buffers: dict[str, tuple[int, int]]) -> None:
    device.activate()
    for address, _ in buffers.values():
        device.call("cuMemFree", address)
    device.call("cuStreamDestroy", stream)
