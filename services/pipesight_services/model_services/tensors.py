"""Arrays as messages. Nothing is taken from the wire without a check of its type, shape and values."""

import math
from collections.abc import Sequence

import numpy as np

from pipesight.v1 import tensor_pb2
from pipesight.v1.tensor_pb2 import Tensor
from pipesight_services.arrays import Array, Image
from pipesight_services.errors import RequestError
from pipesight_services.inference.preprocess import resize

_ELEMENT_TYPES = {
    "bool": tensor_pb2.ELEMENT_TYPE_BOOL,
    "uint8": tensor_pb2.ELEMENT_TYPE_UINT8,
    "int64": tensor_pb2.ELEMENT_TYPE_INT64,
    "float32": tensor_pb2.ELEMENT_TYPE_FLOAT32,
}


def tensor_message(array: Array, dtype: str) -> Tensor:
    data = array.astype(_little_endian(dtype), casting="same_kind", copy=False).tobytes()
    return Tensor(element_type=_ELEMENT_TYPES[dtype], shape=array.shape, data=data)


def array_of(tensor: Tensor, name: str, dtype: str, shape: Sequence[int | None]) -> Array:
    """A read-only array, or a RequestError that names the field. None in `shape` allows any length."""
    if tensor.element_type != _ELEMENT_TYPES[dtype]:
        raise RequestError(f"{name} must hold {dtype}")
    actual = list(tensor.shape)
    if len(actual) != len(shape) or any(n not in (None, m) for n, m in zip(shape, actual, strict=True)):
        wanted = ", ".join("any" if n is None else str(n) for n in shape)
        raise RequestError(f"{name} must have the shape [{wanted}], not {actual}")
    data, size = tensor.data, math.prod(actual) * np.dtype(dtype).itemsize
    if len(data) != size:
        raise RequestError(f"{name} has {len(data)} bytes, and its shape needs {size}")
    array = np.frombuffer(data, _little_endian(dtype)).reshape(actual)
    if dtype == "float32" and not np.isfinite(array).all():
        raise RequestError(f"{name} holds a value that is NaN or infinite")
    if dtype == "bool" and (array.view(np.uint8) > 1).any():
        raise RequestError(f"{name} holds a value that is neither 0 nor 1")
    return array


def picture_message(image: Image, size: tuple[int, int]) -> Tensor:
    """Resized as the stage itself would, so that only the bytes that the network sees travel."""
    return tensor_message(resize(image, size), "uint8")


def picture_of(tensor: Tensor, name: str, size: tuple[int, int]) -> Image:
    return array_of(tensor, name, "uint8", (size[1], size[0], 3))


def _little_endian(dtype: str) -> np.dtype[np.generic]:
    return np.dtype(dtype).newbyteorder("<")
