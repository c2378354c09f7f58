"""Loading, and the scene. Its steps and outputs are generated from the library's step table."""

from __future__ import annotations

import dataclasses
import operator
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, NoReturn, TypeVar

from ._call import Call, encode, encode_path
from ._errors import ArgumentError
from ._library import SceneHandle, engine, library
from ._steps import CheckOptions, LoadOptions, SceneSteps
from ._types import (
    Clip,
    Description,
    FileSource,
    Material,
    Mesh,
    ModelWarning,
    Node,
    Output,
    Progress,
    Report,
    StrPath,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray
    from typing_extensions import Unpack

_Record = TypeVar("_Record", Node, Mesh, Material, Clip)
_Mode = Literal["points", "lines", "line-loop", "line-strip", "triangles", "triangle-strip",
                "triangle-fan"]

# The scenes that are in a call, each with the thread that made it.
_busy: dict[Scene, int] = {}


class Scene(SceneSteps):
    """A model in memory. `load` reads one, and `Scene()` is an empty one.

    Steps change it in place, and one that fails leaves it as it was. Threads that share a scene
    take turns. It is freed by `close`, at the end of a `with` block, or with its last reference.
    """

    #: Those of the load. Each later call returns its own.
    warnings: list[ModelWarning]

    def __init__(self, *, threads: int | None = None) -> None:
        workers = engine(threads)
        with Call(workers) as call:
            self._adopt(workers, call.run(library.mwb_create), [])

    def _adopt(self, workers: int, handle: SceneHandle, warnings: list[ModelWarning]) -> Scene:
        self._engine = workers
        self._handle = handle
        self._lock = threading.RLock()
        self._why_closed = "the scene has been freed"
        self.warnings = warnings
        return self

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            if self in _busy:
                raise ArgumentError("the scene is in a call, so a progress function or a signal "
                                    "handler cannot use it")
            try:
                _busy[self] = threading.get_ident()
                yield
            finally:
                _busy.pop(self, None)

    @contextmanager
    def _call(self, progress: Progress | None = None) -> Iterator[Call]:
        with self._turn():
            if self.closed:
                raise ArgumentError(self._why_closed)
            with Call(self._engine, progress) as call:
                yield call

    def _abandon(self) -> None:
        """The scene may be half changed, so it cannot even be freed."""
        self._handle.value = None
        self._lock = threading.RLock()
        self._why_closed = "another thread was using the scene when this process was forked"

    @property
    def closed(self) -> bool:
        """Whether the scene has been freed."""
        return not self._handle

    def close(self) -> None:
        """Frees the scene, if that has not been done. Arrays that it gave stay valid."""
        with self._turn():
            self._handle.free()

    def __enter__(self) -> Scene:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def copy(self) -> Scene:
        """A scene that is changed and freed apart from this one. The two share their arrays."""
        with self._call() as call:
            handle = call.run(library.mwb_copy, self._handle)
        return Scene.__new__(Scene)._adopt(self._engine, handle, list(self.warnings))

    def __copy__(self) -> Scene:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Scene:
        return self.copy()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a scene cannot be pickled: send a path, or the bytes of save()")

    def _list(self, kind: str, record: type[_Record]) -> list[_Record]:
        with self._call() as call:
            call.run(library.mwb_list, self._handle, encode(kind))
        names = [field.name for field in dataclasses.fields(record)]
        return [record(*(item[name] for name in names)) for item in call.result()]

    def nodes(self) -> list[Node]:
        """The nodes as they are now."""
        return self._list("nodes", Node)

    def meshes(self) -> list[Mesh]:
        """The meshes as they are now."""
        return self._list("meshes", Mesh)

    def materials(self) -> list[Material]:
        """The materials as they are now."""
        return self._list("materials", Material)

    def clips(self) -> list[Clip]:
        """The clips as they are now."""
        return self._list("clips", Clip)

    def array(self, mesh: Mesh | int, name: str = "POSITION", *,
              dtype: DTypeLike | None = None) -> NDArray[Any]:
        """A mesh's "indices", "triangles" or glTF attribute, as a read-only view with no copy.

        It keeps its values whatever becomes of the scene. It has the type that is stored, unless
        `dtype` is float32 or float64, which also scales normalised integers to fractions.
        """
        from . import _arrays

        form = None if dtype is None else encode(_arrays.type_name(dtype))
        with self._call() as call:
            handle = call.run(library.mwb_get_array, self._handle, _index(mesh), encode(name), form)
        return _arrays.view(handle, call.result())

    def set_arrays(self, mesh: Mesh | int, arrays: Mapping[str, ArrayLike | None]) -> Report:
        """Copies arrays into a mesh, by the names that `array` takes. None removes one."""
        with self._call() as call:
            _add_arrays(call, arrays)
            call.run(library.mwb_set_arrays, self._handle, _index(mesh))
        return call.report()

    def add_mesh(self, arrays: Mapping[str, ArrayLike], *, name: str | None = None,
                 mode: _Mode = "triangles", material: int | str | None = None,
                 parent: int | str | None = None) -> int:
        """Copies arrays into a new mesh on a new node, and returns the mesh's index."""
        options = {"name": name, "mode": mode, "material": material, "parent": parent}
        with self._call() as call:
            _add_arrays(call, arrays)
            call.run(library.mwb_add_mesh, self._handle, call.options(options))
        return int(call.result()["mesh"])

    def _run_step(self, name: str, options: dict[str, object], progress: Progress | None) -> Report:
        with self._call(progress) as call:
            call.run(library.mwb_step, self._handle, encode(name), call.options(options))
        return call.report()

    def _run_output(self, name: str, path: StrPath | None, options: dict[str, object],
                    progress: Progress | None) -> Output:
        target = None if path is None else encode_path(path)
        with self._call(progress) as call:
            call.run(library.mwb_output, self._handle, encode(name), call.options(options), target)
            return call.output()

    def _run_description(self, name: str, options: dict[str, object],
                         progress: Progress | None) -> Description:
        with self._call(progress) as call:
            call.run(library.mwb_output, self._handle, encode(name), call.options(options), None)
        return call.description()


def _index(mesh: Mesh | int) -> int:
    index = mesh.index if isinstance(mesh, Mesh) else operator.index(mesh)
    if not 0 <= index < 2**32:
        raise ArgumentError(f"there is no mesh {index}")
    return index


def _add_arrays(call: Call, arrays: Mapping[str, ArrayLike | None]) -> None:
    from . import _arrays

    for name, values in arrays.items():
        _arrays.add(call, name, values)


def load(source: FileSource, *, name: str | None = None, threads: int | None = None,
         map_files: bool = False, progress: Progress | None = None,
         **options: Unpack[LoadOptions]) -> Scene:
    """Reads a model from a path, from bytes, or from a mapping of file names to bytes.

    `name` is the file name of the bytes, or says which of several files is the model. `threads`
    holds for all work on the scene, and is one for each processor by default. `map_files` is
    faster, but the files must then not be written in place while the scene or its arrays live.
    """
    workers = engine(threads)
    with Call(workers, progress) as call:
        handle = call.run(library.mwb_load, call.add_model(source, name),
                          call.options({**options, "map_files": map_files}))
    return Scene.__new__(Scene)._adopt(workers, handle, call.warnings)


def check(source: FileSource, *, name: str | None = None, threads: int | None = None,
          progress: Progress | None = None, **options: Unpack[CheckOptions]) -> Description:
    """Judges a file, given as for `load`. Unlike `Scene.check`, it finds what loading mends."""
    with Call(engine(threads), progress) as call:
        call.run(library.mwb_check_file, call.add_model(source, name), call.options(options))
    return call.description()


def _abandon_scenes_of_other_threads() -> None:
    for scene, thread in list(_busy.items()):
        if thread != threading.get_ident():
            scene._abandon()
            del _busy[scene]


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_abandon_scenes_of_other_threads)
