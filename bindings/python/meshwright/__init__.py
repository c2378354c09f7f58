"""Convert, clean, optimise, rig, simulate and render 3D models.

    with meshwright.load("fox.fbx") as scene:
        scene.simplify("50%")
        scene.save("fox.glb", optimize=True)
"""

from ._errors import (
    ArgumentError,
    CancelledError,
    DeniedError,
    Error,
    FileError,
    LimitError,
    MalformedError,
    OutOfMemoryError,
    StrictError,
    UnsupportedError,
)
from ._library import library as _library
from ._scene import Scene, check, load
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
)

__version__: str = _library.mwb_version().decode()

__all__ = [
    "ArgumentError",
    "CancelledError",
    "Clip",
    "DeniedError",
    "Description",
    "Error",
    "FileError",
    "FileSource",
    "LimitError",
    "MalformedError",
    "Material",
    "Mesh",
    "ModelWarning",
    "Node",
    "OutOfMemoryError",
    "Output",
    "Progress",
    "Report",
    "Scene",
    "StrictError",
    "UnsupportedError",
    "check",
    "load",
]
