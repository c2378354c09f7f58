#!/usr/bin/env python3
"""Prints arm.gltf: a square bar, 2 m tall, with an elbow, a morph target and a clip."""

import base64
import json
import math
import struct
from typing import Any

HALF_WIDTH: float = 0.1
HEIGHTS: list[float] = [0, 0.5, 0.8, 1, 1.2, 1.5, 2]
CORNERS: list[tuple[int, int]] = [(1, 1), (1, -1), (-1, -1), (-1, 1)]
TYPES: dict[int, str] = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
CODES: dict[str, int] = {"B": 5121, "H": 5123, "f": 5126}

Row = list[float]
data = bytearray()
views: list[dict[str, Any]] = []
accessors: list[dict[str, Any]] = []


def add(rows: list[Row], code: str = "f", target: int = 34962, bounded: bool = False) -> int:
    """Stores the rows, and returns their accessor."""
    packed = b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows)
    views.append({"buffer": 0, "byteOffset": len(data), "byteLength": len(packed)})
    views[-1].update({"target": target} if target else {})
    data.extend(packed + bytes(-len(packed) % 4))
    accessors.append({"bufferView": len(views) - 1, "componentType": CODES[code],
                      "count": len(rows), "type": TYPES[len(rows[0])]})
    if bounded:
        columns = list(zip(*struct.iter_unpack(f"<{len(rows[0])}{code}", packed)))
        accessors[-1].update(min=[min(c) for c in columns], max=[max(c) for c in columns])
    return len(accessors) - 1


def triangles() -> list[int]:
    top = 4 * (len(HEIGHTS) - 1)
    indices = [0, 2, 1, 0, 3, 2, top, top + 1, top + 2, top, top + 2, top + 3]
    for a in range(top):
        b = a - a % 4 + (a + 1) % 4
        indices += [a, b, b + 4, a, b + 4, a + 4]
    return indices


def primitive() -> dict[str, Any]:
    points = [[x * HALF_WIDTH, y, z * HALF_WIDTH] for y in HEIGHTS for x, z in CORNERS]
    shares = [min(1, max(0, (y - 0.8) / 0.4)) for _, y, _ in points]
    bulge = [[x / 2, 0, z / 2] if y == 0.5 else [0.0] * 3 for x, y, z in points]
    return {
        "attributes": {
            "POSITION": add(points, bounded=True),
            "JOINTS_0": add([[0, int(share > 0), 0, 0] for share in shares], "B"),
            "WEIGHTS_0": add([[1 - share, share, 0, 0] for share in shares]),
        },
        "indices": add([[index] for index in triangles()], "H", target=34963),
        "targets": [{"POSITION": add(bulge, bounded=True)}],
        "material": 0,
    }


def lowered_by(height: float) -> Row:
    return [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -height, 0, 1]


def clip() -> dict[str, Any]:
    straight, bent = [0, 0, 0, 1.0], [math.sqrt(0.5), 0, 0, math.sqrt(0.5)]
    return {
        "name": "bend",
        "channels": [{"sampler": 0, "target": {"node": 2, "path": "rotation"}}],
        "samplers": [{"input": add([[0], [1], [2]], target=0, bounded=True),
                      "output": add([straight, bent, straight], target=0)}],
    }


def main() -> None:
    document: dict[str, Any] = {
        "asset": {"version": "2.0", "generator": "examples/make_arm.py"},
        "scene": 0,
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [{"name": "arm", "mesh": 0, "skin": 0}, {"name": "shoulder", "children": [2]},
                  {"name": "elbow", "translation": [0, 1, 0]}],
        "meshes": [{"name": "arm", "primitives": [primitive()],
                    "extras": {"targetNames": ["flex"]}}],
        "materials": [{"name": "clay", "pbrMetallicRoughness": {
            "baseColorFactor": [0.8, 0.4, 0.25, 1], "metallicFactor": 0}}],
        "skins": [{"joints": [1, 2],
                   "inverseBindMatrices": add([lowered_by(0), lowered_by(1)], target=0)}],
        "animations": [clip()],
    }
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    document.update(accessors=accessors, bufferViews=views,
                    buffers=[{"byteLength": len(data), "uri": uri}])
    print(json.dumps(document, indent=1))


main()
