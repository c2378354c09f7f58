"""Benchmark inputs that grow: many clips, many objects and many points."""

import json
import struct
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Json: TypeAlias = dict[str, Any]
Numbers: TypeAlias = NDArray[Any]
COMPONENT_TYPES: dict[str, int] = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES: dict[int, str] = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


@dataclass
class Glb:
    document: Json = field(default_factory=lambda: {"asset": {"version": "2.0"}})
    binary: bytearray = field(default_factory=bytearray)

    def add(self, kind: str, item: Json) -> int:
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1

    def accessor(self, values: Numbers, kind: str = "float32", **more: object) -> int:
        rows = values.astype(kind).reshape(len(values), -1)
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": rows.nbytes}
        self.binary += rows.tobytes() + bytes(-rows.nbytes % 4)
        return self.add("accessors", {
            "bufferView": self.add("bufferViews", view), "componentType": COMPONENT_TYPES[kind],
            "count": len(rows), "type": TYPES[rows.shape[1]],
            "min": rows.min(0).tolist(), "max": rows.max(0).tolist(), **more})

    def clip(self, name: str, times: Numbers, tracks: list[tuple[int, str, Numbers]]) -> None:
        shared = self.accessor(times)
        self.add("animations", {
            "name": name,
            "samplers": [{"input": shared, "output": self.accessor(keys)} for *_, keys in tracks],
            "channels": [{"sampler": i, "target": {"node": node, "path": path}}
                         for i, (node, path, _) in enumerate(tracks)]})

    def save(self, path: Path, roots: list[int]) -> None:
        self.add("scenes", {"nodes": roots})
        self.add("buffers", {"byteLength": len(self.binary)})
        text = json.dumps(self.document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(self.binary), len(text),
                           b"JSON")
        path.write_bytes(head + text + struct.pack("<I4s", len(self.binary), b"BIN") + self.binary)


def swing(rng: np.random.Generator, times: Numbers, degrees: float) -> Numbers:
    """Quaternions that sway about all three axes."""
    waves = np.sin(np.outer(times, rng.uniform(1, 8, 3)) + rng.uniform(0, 6, 3))
    turns = np.column_stack([waves * rng.uniform(0, np.radians(degrees) / 2, 3), times * 0 + 1])
    return np.asarray(turns / np.linalg.norm(turns, axis=1, keepdims=True))


def cubes(path: Path, count: int) -> None:
    """Each has a mesh and a clip of its own, as Blender exports objects that are animated apart."""
    glb, rng, times = Glb(), np.random.default_rng(1), np.arange(31) / 30
    corners = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    faces = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4],
                      [1, 5, 7, 3]])
    indices = glb.accessor(faces[:, [0, 1, 2, 0, 2, 3]].ravel(), "uint16")
    for i in range(count):
        attributes = {"POSITION": glb.accessor(corners * rng.uniform(0.2, 0.5, 3))}
        mesh = glb.add("meshes", {"primitives": [{"attributes": attributes, "indices": indices}]})
        place = [2.0 * (i % 50), 0.0, 2.0 * (i // 50)]
        glb.add("nodes", {"name": f"cube{i}", "mesh": mesh, "translation": place})
        hop = place + np.outer(np.sin(times * rng.uniform(2, 6)), [0, 1, 0])
        turn = swing(rng, times, 90)
        glb.clip(f"hop{i}", times, [(i, "translation", hop), (i, "rotation", turn)])
    glb.save(path, list(range(count)))


def limb(glb: Glb, direction: Numbers, first_joint: int, bones: int) -> Json:
    """A tube of 1 m from the origin, in which each vertex follows two joints."""
    rings, sides = 80, 24
    ring, side = np.divmod(np.arange(rings * sides), sides)
    along, angle = ring / (rings - 1), side * 2 * np.pi / sides
    normals = np.outer(np.cos(angle), [0, 0, 1]) + np.outer(np.sin(angle),
                                                            np.cross([0, 0, 1], direction))
    bone = np.minimum((along * (bones - 1)).astype(int), bones - 2)
    blend, zero = along * (bones - 1) - bone, bone * 0
    weights = np.column_stack([1 - blend, blend, zero, zero])
    joints = np.column_stack([bone, bone + 1, zero, zero]) + first_joint
    here = np.arange((rings - 1) * sides)
    beside = here - here % sides + (here + 1) % sides
    quads = np.column_stack([here, here + sides, beside, beside, here + sides, beside + sides])
    return {"indices": glb.accessor(quads.ravel(), "uint16"), "attributes": {
        "POSITION": glb.accessor(np.outer(along, direction) + 0.06 * normals),
        "NORMAL": glb.accessor(normals), "WEIGHTS_0": glb.accessor(weights),
        "JOINTS_0": glb.accessor(joints * (weights > 0), "uint16")}}


def character(path: Path, clips: int, keys: int = 61, bones: int = 12) -> None:
    """Five limbs of so many bones. Every clip is baked on every joint, as game characters' are."""
    glb, rng, times = Glb(), np.random.default_rng(2), np.arange(keys) / 30
    glb.add("nodes", {"name": "hips", "children": [1 + i * bones for i in range(5)]})
    places, primitives = [np.zeros(3)], []
    for angle in np.arange(5) * 2 * np.pi / 5:
        direction = np.array([np.sin(angle), np.cos(angle), 0])
        primitives.append(limb(glb, direction, len(places), bones))
        for i in range(bones):
            step = direction / (bones - 1)
            below = {"children": [len(places) + 1]} if i + 1 < bones else {}
            glb.add("nodes", {"name": f"bone{len(places)}", **below,
                              "translation": (step * (i > 0)).tolist()})
            places.append(step * i)
    joints = list(range(len(places)))
    binds = np.tile(np.eye(4), (len(joints), 1, 1))
    binds[:, 3, :3] = -np.array(places)
    skin = glb.add("skins", {"joints": joints, "inverseBindMatrices": glb.accessor(binds)})
    body = glb.add("nodes", {"mesh": glb.add("meshes", {"primitives": primitives}), "skin": skin})
    for i in range(clips):
        travel = np.outer(times, rng.uniform(-1, 1, 3))
        glb.clip(f"move{i}", times, [(0, "translation", travel),
                                     *((j, "rotation", swing(rng, times, 20)) for j in joints)])
    glb.save(path, [0, body])


def cloud(path: Path, count: int) -> None:
    """Coloured points on rolling ground, in no order."""
    glb, rng = Glb(), np.random.default_rng(3)
    x, z = rng.uniform(0, 100, (2, count))
    y = 3 * np.sin(x / 7) * np.cos(z / 11) + rng.normal(0, 0.01, count)
    shade = 128 + 30 * y + rng.normal(0, 4, count)
    colors = np.column_stack([shade, 255 - shade, shade / 2, x * 0 + 255]).clip(0, 255)
    attributes = {"POSITION": glb.accessor(np.column_stack([x, y, z])),
                  "COLOR_0": glb.accessor(colors, "uint8", normalized=True)}
    mesh = glb.add("meshes", {"primitives": [{"attributes": attributes, "mode": 0}]})
    glb.save(path, [glb.add("nodes", {"mesh": mesh})])


def write_all(folder: Path) -> None:
    cubes(folder / "cubes.glb", 1_500)
    cubes(folder / "cubes10.glb", 15_000)
    character(folder / "clips200.glb", 200)
    character(folder / "clips20.glb", 20)
    character(folder / "keys10.glb", 20, keys=601)
    character(folder / "bones10.glb", 20, bones=120)
    cloud(folder / "cloud.glb", 10_000_000)


write_all(Path(sys.argv[1]))
