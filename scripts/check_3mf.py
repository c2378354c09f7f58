"""Checks that lib3mf 1 reads our 3MF strictly, and finds the triangles of the same model's STL."""

import ctypes
import math
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

Point = tuple[float, ...]
Triangle = list[Point]

LIB3MF = ctypes.CDLL("lib3MF.so.1")


def call(name: str, *arguments: object) -> None:
    status = getattr(LIB3MF, f"lib3mf_{name}")(*arguments)
    if status != 0:
        raise ValueError(f"lib3mf's {name} failed with {status:#x}")


def get_handle(name: str, *arguments: object) -> ctypes.c_void_p:
    handle = ctypes.c_void_p()
    call(name, *arguments, ctypes.byref(handle))
    return handle


def get_number(name: str, handle: ctypes.c_void_p) -> int:
    number = ctypes.c_uint32()
    call(name, handle, ctypes.byref(number))
    return number.value


def read_mesh(mesh: ctypes.c_void_p) -> list[Triangle]:
    point, corners = (ctypes.c_float * 3)(), (ctypes.c_uint32 * 3)()
    points, triangles = [], []
    for index in range(get_number("meshobject_getvertexcount", mesh)):
        call("meshobject_getvertex", mesh, index, point)
        points.append(tuple(point))
    for index in range(get_number("meshobject_gettrianglecount", mesh)):
        call("meshobject_gettriangle", mesh, index, corners)
        triangles.append([points[corner] for corner in corners])
    return triangles


def read_3mf(path: Path) -> list[Triangle]:
    reader = get_handle("model_queryreader", model := get_handle("createmodel"), b"3mf")
    call("reader_setstrictmodeactive", reader, 1)
    call("reader_readfromfileutf8", reader, bytes(path))
    if get_number("reader_getwarningcount", reader) > 0:
        raise ValueError("lib3mf gave warnings")
    items, triangles = get_handle("model_getbuilditems", model), []
    while get_number("builditemiterator_movenext", items):
        item = get_handle("builditemiterator_getcurrent", items)
        triangles += read_mesh(get_handle("builditem_getobjectresource", item))
    return triangles


def read_stl(path: Path) -> list[Triangle]:
    data = path.read_bytes()
    if data.startswith(b"solid"):
        rows = [line.split()[1:] for line in data.splitlines() if line.startswith(b"vertex")]
        points = [tuple(map(float, row)) for row in rows]
    else:
        facets = struct.iter_unpack("<12x9f2x", data[84:])
        points = [facet[k:k + 3] for facet in facets for k in (0, 3, 6)]
    triangles = [points[k:k + 3] for k in range(0, len(points), 3)]
    return [triangle for triangle in triangles if len(set(triangle)) == 3]


def check(program: str, model: str, folder: Path) -> None:
    convert = [program, "convert", "--quiet", model]
    subprocess.run([*convert, folder / "a.3mf"], check=True)
    subprocess.run([*convert, folder / "a.stl", "--out-unit", "mm", "--out-up", "z"], check=True)
    found, expected = read_3mf(folder / "a.3mf"), read_stl(folder / "a.stl")
    if len(found) != len(expected):
        raise ValueError(f"there are {len(found)} triangles, and not {len(expected)}")
    for index, (ours, theirs) in enumerate(zip(found, expected)):
        if any(math.dist(a, b) > 1e-6 * math.hypot(*b) for a, b in zip(ours, theirs)):
            raise ValueError(f"triangle {index} is {ours}, and not {theirs}")


def main(program: str, models: list[str]) -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for model in models:
            try:
                check(program, model, Path(folder))
            except (ValueError, subprocess.CalledProcessError) as error:
                print(f"{model}: {error}")
                failures += 1
    print(f"{len(models) - failures} passed, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
