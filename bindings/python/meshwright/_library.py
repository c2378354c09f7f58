"""The C interface of bindings/bridge/bridge.h. ctypes releases the interpreter's lock in calls."""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import c_char_p, c_double, c_int, c_uint, c_void_p
from typing import Any

from ._errors import ArgumentError, OutOfMemoryError

_NAME = "libmeshwright_python" + (".dll" if sys.platform == "win32" else ".so")
library = ctypes.CDLL(os.path.join(os.path.dirname(os.path.abspath(__file__)), _NAME))


class Handle(c_void_p):
    """Owns a C object. ctypes makes it as the function returns, so Ctrl-C cannot leak it."""

    _free: Any

    def free(self) -> None:
        address, self.value = self.value, None
        self._free(address)

    def __del__(self) -> None:
        self.free()


class CallHandle(Handle):
    _free = library.mwb_call_free


class SceneHandle(Handle):
    _free = library.mwb_scene_free


class ArrayHandle(Handle):
    _free = library.mwb_array_free


def _declare(name: str, result: Any, *arguments: Any) -> None:
    function = getattr(library, name)
    function.restype = result
    function.argtypes = arguments


_declare("mwb_version", c_char_p)
_declare("mwb_engine_create", c_void_p, c_uint)
_declare("mwb_engine_after_fork", None, c_void_p)
_declare("mwb_call_create", CallHandle, c_void_p)
_declare("mwb_call_free", None, c_void_p)
_declare("mwb_call_add_file", c_void_p, c_void_p, c_char_p, c_double)
_declare("mwb_call_add_array", c_void_p, c_void_p, c_char_p, c_char_p, c_uint, c_double)
_declare("mwb_call_reply", c_char_p, c_void_p)
_declare("mwb_call_file", c_void_p, c_void_p, c_uint)
_declare("mwb_load", SceneHandle, c_void_p, c_char_p, c_char_p)
_declare("mwb_create", SceneHandle, c_void_p)
_declare("mwb_copy", SceneHandle, c_void_p, c_void_p)
_declare("mwb_scene_free", None, c_void_p)
_declare("mwb_step", c_int, c_void_p, c_void_p, c_char_p, c_char_p)
_declare("mwb_output", c_int, c_void_p, c_void_p, c_char_p, c_char_p, c_char_p)
_declare("mwb_check_file", c_int, c_void_p, c_char_p, c_char_p)
_declare("mwb_list", c_int, c_void_p, c_void_p, c_char_p)
_declare("mwb_get_array", ArrayHandle, c_void_p, c_void_p, c_uint, c_char_p, c_char_p)
_declare("mwb_array_data", c_void_p, c_void_p)
_declare("mwb_array_free", None, c_void_p)
_declare("mwb_set_arrays", c_int, c_void_p, c_void_p, c_uint)
_declare("mwb_add_mesh", c_int, c_void_p, c_void_p, c_char_p)
_declare("mwp_call_set_poll", None, c_void_p, c_void_p)

# glibc reuses blocks up to the largest size that has been freed, at most 32 MB, and takes fresh
# pages for each larger one. This untouched block gives the first call the speed of later ones.
bytes(31 << 20)

_engines: dict[int, int] = {}


def engine(threads: int | None) -> int:
    """The workers of all scenes that ask for so many threads. They last as long as the process."""
    if threads is not None and not 1 <= threads < 2**32:
        raise ArgumentError(f"threads must be a whole number from 1 up, not {threads}")
    count = threads or 0
    if count not in _engines:
        created = library.mwb_engine_create(count)
        if created is None:
            raise OutOfMemoryError("out of memory")
        _engines.setdefault(count, created)
    return _engines[count]


def _replace_workers() -> None:
    for each in _engines.values():
        library.mwb_engine_after_fork(each)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_replace_workers)
