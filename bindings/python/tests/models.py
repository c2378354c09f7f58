"""Models with known values, and a reader of GLB that does not use the package."""

import json
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

import meshwright

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
TRIANGLE_OBJ = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"

PAINTED_OBJ = {
    "art/tile.obj": b"mtllib tile.mtl\nusemtl red\n" + TRIANGLE_OBJ,
    "art/tile.mtl": b"newmtl red\nKd 1 0 0\n",
}

# A rectangle of 200 by 100 centimetres.
RECTANGLE_FBX = b"""; FBX 7.4.0 project file
FBXHeaderExtension: {
  FBXVersion: 7400
}
GlobalSettings: {
  Properties70: {
    P: "UnitScaleFactor", "double", "Number", "", 1
  }
}
Objects: {
  Geometry: 1, "Geometry::panel", "Mesh" {
    Vertices: *12 {
      a: 0,0,0,200,0,0,200,100,0,0,100,0
    }
    PolygonVertexIndex: *4 {
      a: 0,1,2,-4
    }
  }
  Model: 2, "Model::panel", "Mesh" {
  }
}
Connections: {
  C: "OO", 1, 2
  C: "OO", 2, 0
}
"""


def gltf_of(glb: bytes) -> Any:
    magic, version, size, json_size = struct.unpack_from("<4sIII", glb)
    assert (magic, version, size) == (b"glTF", 2, len(glb))
    return json.loads(glb[20:20 + json_size])


def positions_of(glb: bytes) -> NDArray[np.float32]:
    """Those of the first primitive, which must be packed floats."""
    gltf = gltf_of(glb)
    accessor = gltf["accessors"][gltf["meshes"][0]["primitives"][0]["attributes"]["POSITION"]]
    start = 28 + struct.unpack_from("<I", glb, 12)[0] + accessor.get("byteOffset", 0)
    start += gltf["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
    return np.frombuffer(glb, np.float32, 3 * accessor["count"], start).reshape(-1, 3)


def terrain(side: int, threads: int = 2) -> meshwright.Scene:
    """A bumpy grid of 2 * side * side triangles."""
    x, z = np.mgrid[:side + 1, :side + 1].reshape(2, -1)
    y = np.random.default_rng(1).random(len(x))
    corners = np.flatnonzero((x < side) & (z < side))
    triangles = corners[:, None] + [0, 1, side + 1, 1, side + 2, side + 1]
    scene = meshwright.Scene(threads=threads)
    scene.add_mesh({"POSITION": np.stack([x, y, z], axis=1).astype(np.float32),
                    "indices": triangles.reshape(-1, 3)})
    return scene
