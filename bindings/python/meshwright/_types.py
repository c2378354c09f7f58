"""What calls take and give."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Optional, Union

StrPath = Union[str, "os.PathLike[str]"]
Bytes = Union[bytes, bytearray, memoryview]

# A path, a file's contents, or a model and the files that it refers to, by their names.
FileSource = Union[StrPath, Bytes, Mapping[str, Bytes]]

# Is given a stage, and how much of it is done from 0 to 1. Returning False cancels the call.
Progress = Callable[[str, float], Optional[bool]]


@dataclass(frozen=True)
class ModelWarning:
    """Something was dropped, mended or approximated, `count` times."""

    code: str
    message: str
    count: int


@dataclass(frozen=True)
class Report:
    """What a step did. `details` has the keys that it adds to the command's `--report`."""

    warnings: list[ModelWarning]
    summary: str
    details: dict[str, Any]


@dataclass(frozen=True)
class Output(Report):
    """`files` has what was saved to memory, and `written` the paths of what was saved to disk."""

    files: dict[str, bytes] = field(repr=False)
    written: list[str]

    @property
    def data(self) -> bytes:
        """The main file, which is the first of `files`."""
        if not self.files:
            raise ValueError("this output was written to disk: give no path to have its bytes")
        return next(iter(self.files.values()))


class Description(dict[str, Any]):
    """The object that the command prints with `--json`."""

    warnings: Sequence[ModelWarning] = ()


@dataclass(frozen=True)
class Node:
    """The transform is relative to the parent. `matrix` is column-major."""

    index: int
    name: str | None
    parent: int | None
    children: list[int]
    translation: list[float]
    rotation: list[float]
    scale: list[float]
    matrix: list[float]
    meshes: list[int]
    hidden: bool


@dataclass(frozen=True)
class Mesh:
    """What glTF calls a primitive. `Scene.array` gives its numbers."""

    index: int
    name: str | None
    mode: str
    vertices: int
    triangles: int
    material: int | None
    attributes: list[str]
    indexed: bool
    morph_targets: int
    nodes: list[int]


@dataclass(frozen=True)
class Material:
    """`textures` names the slots that have one."""

    index: int
    name: str | None
    color: list[float]
    metallic: float
    roughness: float
    emissive: list[float]
    alpha_mode: str
    double_sided: bool
    unlit: bool
    textures: list[str]


@dataclass(frozen=True)
class Clip:
    """An animation. `duration` is in seconds."""

    index: int
    name: str | None
    duration: float
