"""Where the samples of an array or a DLPack tensor lie."""

import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np

from isobit import _cuda, _native
from isobit._errors import InputError, UnsupportedError


class Tensor(Protocol):
    def __dlpack__(self) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


Array: TypeAlias = np.ndarray[Any, Any] | Tensor

# DLPack's device types: plain and pinned host memory, and CUDA's device and managed memory.
_ON_HOST = (1, 3, 11)
_ON_CUDA = (2, 13)
_TYPE_NAMES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_SELECTORS = {"torch": "device", "cupy": "Device"}
_SAMPLE_BYTES = {"uint8": 1, "uint16": 2, "int16": 2}


@dataclass(frozen=True, eq=False)
class View:
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In bytes."""
    sample_bytes: int
    gpu: int | None
    owner: Any
    """Keeps the memory. On the host, it is a NumPy array."""


def is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__")


def _sample_bytes(type_name: str) -> int:
    if type_name not in _SAMPLE_BYTES:
        raise InputError(f"its samples are {type_name}; expected uint8, or uint16 or int16 above 8 bits")
    return _SAMPLE_BYTES[type_name]


def host_view(array: np.ndarray[Any, Any]) -> View:
    kind = array.dtype
    size = kind.itemsize if kind.char in "BHh" else _sample_bytes(kind.name)
    if not kind.isnative:
        array = array.astype(kind.newbyteorder())
    return View(array.__array_interface__["data"][0], array.shape, array.strides, size, None, array)


def _on_its_gpu(tensor: Any, gpu: int) -> AbstractContextManager[object]:
    """PyTorch and CuPy export only from the current GPU, whose current stream they take for the tensor's."""
    for package in (kind.__module__.partition(".")[0] for kind in type(tensor).__mro__):
        if package in _SELECTORS:
            return getattr(sys.modules[package].cuda, _SELECTORS[package])(gpu)  # type: ignore[no-any-return]
    return nullcontext()


def _cuda_view(tensor: Any, gpu: int) -> View:
    # The producer makes our stream wait for the tensor. Older producers know no version.
    stream = _cuda.open_gpu(gpu).stream
    with _on_its_gpu(tensor, gpu):
        try:
            capsule = tensor.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            capsule = tensor.__dlpack__(stream=stream)
    held = _native.Tensor(capsule)
    address, shape, strides, code, bits = held.describe()
    size = _sample_bytes(f"{_TYPE_NAMES.get(code, 'float')}{bits}")
    return View(address, tuple(shape), tuple(stride * size for stride in strides), size, gpu, held)


def view_of(array: Any) -> View:
    if isinstance(array, np.ndarray):
        return host_view(array)
    if not is_array(array):
        raise InputError(f"expected an array or a DLPack tensor, not {type(array).__name__}")
    kind, index = array.__dlpack_device__()
    if kind in _ON_HOST:
        return host_view(np.from_dlpack(array))
    if kind in _ON_CUDA:
        return _cuda_view(array, index)
    raise UnsupportedError(f"it is on DLPack's device type {int(kind)}; only the host and CUDA are read")
