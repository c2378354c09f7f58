"""Mesh arrays, to and from NumPy. This is imported on first use, since NumPy is slow to import."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._call import Call
from ._errors import ArgumentError
from ._library import ArrayHandle, library

_STORED_TYPES = ("int8", "uint8", "int16", "uint16", "uint32", "float32", "float64")
_INDEX_NAMES = ("indices", "triangles")


class _Memory:
    """NumPy keeps this as the base of a view, and so keeps the library's memory alive."""

    def __init__(self, handle: ArrayHandle, layout: dict[str, Any]) -> None:
        dtype = np.dtype(layout["type"])
        self._handle = handle
        self.__array_interface__ = {
            "version": 3,
            "typestr": dtype.str,
            "data": (library.mwb_array_data(handle), True),
            "shape": (layout["count"], layout["components"]),
            "strides": (layout["stride"], dtype.itemsize),
        }


def type_name(dtype: DTypeLike) -> str:
    return np.dtype(dtype).name


def view(handle: ArrayHandle, layout: dict[str, Any]) -> NDArray[Any]:
    if layout["count"] == 0:
        array = np.empty((0, layout["components"]), layout["type"])
        array.flags.writeable = False
    else:
        array = np.asarray(_Memory(handle, layout))
    return array[:, 0] if layout["components"] == 1 else array


def _stored_type(name: str, array: NDArray[Any]) -> str:
    """The library has no int64, which NumPy gives to any list of whole numbers."""
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers, not {array.dtype.name}")
    if name not in _INDEX_NAMES and not name.startswith("JOINTS_"):
        return array.dtype.name if array.dtype.name in _STORED_TYPES else "float64"
    if array.dtype.name in ("uint8", "uint16"):
        return array.dtype.name
    dtype = "uint32" if name in _INDEX_NAMES else "uint16"
    if array.size > 0:
        if array.dtype.kind not in "iu":
            raise TypeError(f"{name} must hold integers, not {array.dtype.name}")
        for value in (int(array.min()), int(array.max())):
            if not 0 <= value <= np.iinfo(dtype).max:
                raise ArgumentError(f"{name} holds {value}, which is out of range")
    return dtype


def add(call: Call, name: str, values: ArrayLike | None) -> None:
    """None is an empty array."""
    array = np.asarray([] if values is None else values)
    if array.ndim not in (1, 2):
        raise ArgumentError(f"{name} must have one or two dimensions, not the shape {array.shape}")
    dtype = _stored_type(name, array)
    components = array.shape[1] if array.ndim == 2 else 0
    memory = call.add_array(name, dtype, components, len(array),
                            array.size * np.dtype(dtype).itemsize)
    if array.size > 0:
        np.copyto(np.frombuffer(memory, dtype).reshape(array.shape), array, casting="unsafe")
