"""Mesh arrays, given and taken."""

import base64
import json
import struct
from typing import Any

import numpy as np
import pytest

import meshwright

from .models import TRIANGLE, TRIANGLE_OBJ, positions_of, terrain


def triangle() -> meshwright.Scene:
    scene = meshwright.Scene()
    assert scene.add_mesh({"POSITION": TRIANGLE, "indices": [0, 1, 2]}, name="one") == 0
    return scene


def test_an_array_is_a_read_only_view() -> None:
    scene = meshwright.load(TRIANGLE_OBJ, name="a.obj")
    positions = scene.array(scene.meshes()[0])
    assert positions.tolist() == TRIANGLE
    assert np.shares_memory(positions, scene.array(0, "POSITION"))
    with pytest.raises(ValueError, match="read-only"):
        positions[0] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        positions.flags.writeable = True


def test_interleaved_arrays_keep_their_stride_and_type() -> None:
    data = b"".join(struct.pack("<3f4B", *corner, 255, 51, 0, 255) for corner in TRIANGLE)
    gltf = {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 48, "uri": "data:;base64," + base64.b64encode(data).decode()}],
        "bufferViews": [{"buffer": 0, "byteLength": 48, "byteStride": 16}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3},
                      {"bufferView": 0, "componentType": 5121, "type": "VEC4", "count": 3,
                       "byteOffset": 12, "normalized": True}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 1}}]}],
    }
    scene = meshwright.load(json.dumps(gltf).encode())
    assert scene.array(0).strides == (16, 4)
    assert scene.array(0).tolist() == TRIANGLE
    assert scene.array(0, "COLOR_0").tolist() == [[255, 51, 0, 255]] * 3
    assert scene.array(0, "COLOR_0", dtype=np.float64)[2] == pytest.approx([1, 0.2, 0, 1])
    assert scene.array(0, "triangles").tolist() == [[0, 1, 2]]


def test_a_view_outlives_changes_and_its_scene() -> None:
    scene = terrain(100)
    heights = scene.array(0)[:, 1]
    expected = heights.copy()
    scene.set_arrays(0, {"POSITION": scene.array(0) * 2})
    scene.simplify(10)
    scene.close()
    del scene
    terrain(100).set_arrays(0, {"POSITION": np.zeros((101 * 101, 3), np.float32)})
    assert np.array_equal(heights, expected)


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", "<f2", "<i8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_any_numbers_can_be_given(dtype: str, order: Any) -> None:
    scene = triangle()
    given = np.array(np.multiply(TRIANGLE, 3), dtype, order=order)
    scene.set_arrays(0, {"POSITION": given})
    given[:] = 0
    assert positions_of(scene.save().data).tolist() == [[0, 0, 0], [3, 0, 0], [0, 3, 0]]


def test_attributes_come_and_go() -> None:
    scene = triangle()
    uvs = [[0.0, 0.0], [0.5, 0.0], [0.0, 0.25]]
    scene.set_arrays(0, {"TEXCOORD_0": uvs, "_HEAT": [1.5, 2.5, 3.5]})
    assert scene.array(0, "TEXCOORD_0").tolist() == uvs
    assert scene.array(0, "_HEAT").tolist() == [1.5, 2.5, 3.5]
    scene.set_arrays(0, {"TEXCOORD_0": None})
    assert scene.meshes()[0].attributes == ["POSITION", "_HEAT"]


@pytest.mark.parametrize("arrays, cause", [
    ({"indices": [0, 1, -1]}, "-1"),
    ({"indices": [0, 1, 2**32 + 2]}, "4294967298"),
    ({"indices": [0, 1, 7]}, "7"),
    ({"indices": [0, 1, 1.5]}, "integers"),
    ({"POSITION": np.zeros((3, 3, 3))}, "shape"),
    ({"POSITION": np.full((3, 3), np.nan)}, "NaN"),
    ({"NORMAL": [[0, 0, 1]]}, "3"),
    ({"NORMAL": ["up"]}, "numbers"),
])
def test_wrong_arrays_leave_the_mesh_as_it_was(arrays: Any, cause: str) -> None:
    scene = triangle()
    before = scene.save().data
    with pytest.raises((meshwright.Error, TypeError), match=cause):
        scene.set_arrays(0, arrays)
    assert scene.save().data == before


@pytest.mark.parametrize("mesh", [-1, 1, 2**32])
def test_a_mesh_must_exist(mesh: int) -> None:
    with pytest.raises(meshwright.ArgumentError, match=f"mesh {mesh}"):
        triangle().array(mesh)
