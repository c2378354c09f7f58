"""Writes a rigged GLB's bind pose as an OBJ with no names, and prints its joints' places as JSON.

Usage: bare_mesh.py IN.glb OUT.obj SPLITS, where each split makes four triangles of one.
It needs NumPy, and shares no code with Meshwright.
"""

import json
import struct
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "MAT4": 16}


class Model:
    def __init__(self, path: Path):
        data = path.read_bytes()
        (size,) = struct.unpack_from("<I", data, 12)
        self.json = json.loads(data[20 : 20 + size])
        self.binary = data[28 + size :]
        self.nodes = self.json["nodes"]
        self.parents = {child: i for i, node in enumerate(self.nodes)
                        for child in node.get("children", [])}

    def read(self, index: int) -> Array:
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        kind, width = np.dtype(TYPES[accessor["componentType"]]), WIDTHS[accessor["type"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = (view.get("byteStride", width * kind.itemsize), kind.itemsize)
        return np.ndarray((accessor["count"], width), kind, self.binary, start, strides)

    def local(self, index: int) -> Array:
        node = self.nodes[index]
        if "matrix" in node:
            return np.reshape(node["matrix"], (4, 4)).T
        x, y, z, w = node.get("rotation", [0, 0, 0, 1])
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        matrix = np.eye(4)
        matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", 1)
        matrix[:3, 3] = node.get("translation", 0)
        return matrix

    def world(self, index: int | None, given: dict[int, Array]) -> Array:
        if index is None:
            return np.eye(4)
        if index in given:
            return given[index]
        matrix: Array = self.world(self.parents.get(index), given) @ self.local(index)
        return matrix

    def binds(self, skin: int) -> tuple[Array, dict[int, Array]]:
        """The quarter turns that stand the meshes as the skin's root does, and joints' frames."""
        record = self.json["skins"][skin]
        inverses = self.read(record["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        stored = (self.world(record["joints"][0], {}) @ inverses[0])[:3, :3]
        frame = np.eye(4)
        if np.trace(stored / np.linalg.norm(stored, axis=0)) < 1.5:  # turned by over 75 degrees
            frame[:3, :3] = np.round(stored / np.linalg.norm(stored, axis=0))
        return frame, dict(zip(record["joints"], frame @ np.linalg.inv(inverses)))


def split(points: Array, corners: Array) -> tuple[Array, Array]:
    ends = np.sort(corners[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
    edges, middles = np.unique(ends, axis=0, return_inverse=True)
    six = np.hstack([corners, middles.reshape(-1, 3) + len(points)])
    quarters = six[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3)
    return np.vstack([points, points[edges].mean(axis=1)]), quarters


def main() -> None:
    model = Model(Path(sys.argv[1]))
    joints = model.binds(0)[1]
    lines, count = [], 1
    for index, node in enumerate(model.nodes):
        for part in model.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []:
            frame = model.binds(node["skin"])[0] if "skin" in node else model.world(index, joints)
            points = model.read(part["attributes"]["POSITION"]) @ frame[:3, :3].T + frame[:3, 3]
            corners = model.read(part["indices"]).astype(int).reshape(-1, 3)
            for _ in range(int(sys.argv[3])):
                points, corners = split(points, corners)
            lines += [f"v {x} {y} {z}" for x, y, z in points]
            lines += [f"f {a} {b} {c}" for a, b, c in corners + count]
            count += len(points)
    Path(sys.argv[2]).write_text("\n".join(lines) + "\n")
    places = {model.nodes[i]["name"]: frame[:3, 3].tolist() for i, frame in joints.items()}
    print(json.dumps(places))


if __name__ == "__main__":
    main()
