#!/usr/bin/env python3
"""Writes tower.gltf: six blocks in a tower, and a ball for tower.json to throw at them."""

import base64
import itertools
import json
import math
import struct
from pathlib import Path

Point = tuple[float, ...]
Triangle = tuple[Point, ...]


def unit(point: Point) -> Point:
    return tuple(x / math.hypot(*point) for x in point)


def cube_triangles(cuts: int) -> list[Triangle]:
    """The cube from -1 to 1, with each face cut into a grid."""
    triangles: list[Triangle] = []
    for axis, side, i, k in itertools.product(range(3), (-1, 1), range(cuts), range(cuts)):
        square = [(i, k), (i + 1, k), (i + 1, k + 1), (i, k + 1)][::side]
        flat = [(side, 2 * u / cuts - 1, 2 * v / cuts - 1) for u, v in square]
        a, b, c, d = [point[-axis:] + point[:-axis] for point in flat]
        triangles += [(a, b, c), (a, c, d)]
    return triangles


def main() -> None:
    block = [point for triangle in cube_triangles(1) for point in triangle]
    ball = [unit(point) for triangle in cube_triangles(4) for point in triangle]
    data = b"".join(struct.pack("<3f", *point) for point in block + ball)
    accessors = [{"bufferView": 0, "byteOffset": 12 * first, "componentType": 5126, "type": "VEC3",
                  "count": len(points), "min": [-1] * 3, "max": [1] * 3}
                 for first, points in ((0, block), (len(block), ball))]
    nodes = [{"name": f"block{i}", "mesh": 0, "translation": [0, 0.25 + 0.5 * i, 0],
              "scale": [0.25] * 3} for i in range(6)]
    nodes.append({"name": "ball", "mesh": 1, "translation": [-3, 1, 0.1], "scale": [0.3] * 3})
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": list(range(len(nodes)))}],
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": i}, "material": i}]}
                   for i in range(2)],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": color, "metallicFactor": 0}}
                      for color in ([0.8, 0.55, 0.25, 1], [0.7, 0.1, 0.1, 1])],
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": len(data), "byteStride": 12}],
        "buffers": [{"byteLength": len(data), "uri": "data:application/octet-stream;base64,"
                     + base64.b64encode(data).decode()}],
    }
    Path(__file__).with_name("tower.gltf").write_text(json.dumps(document) + "\n")


if __name__ == "__main__":
    main()
