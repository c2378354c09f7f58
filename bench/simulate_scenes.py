"""The scenes that `simulate` is timed on, each as a glTF and as the lines that jolt.cpp reads."""

import base64
import json
import math
import random
import struct
from dataclasses import dataclass, field
from typing import Any

Point = tuple[float, ...]

STRIP = [6, 7, 4, 5, 1, 7, 3, 6, 2, 4, 0, 1, 2, 3]
CORNERS = [tuple(((corner >> axis) & 1) - 0.5 for axis in range(3)) for corner in range(8)]


@dataclass
class Scene:
    name: str
    rules: list[dict[str, str]]
    flags: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    data: bytes = b""
    gltf: dict[str, list[Any]] = field(default_factory=dict)

    def add(self, kind: str, **members: object) -> int:
        self.gltf.setdefault(kind, []).append(members)
        return len(self.gltf[kind]) - 1

    def array(self, code: str, rows: list[Point]) -> int:
        """An accessor of floats ("f") or of unsigned shorts ("H")."""
        data = b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows)
        stored = list(struct.iter_unpack(f"<{len(rows[0])}{code}", data))
        view = self.add("bufferViews", buffer=0, byteOffset=len(self.data), byteLength=len(data))
        self.data += data + bytes(-len(data) % 4)
        return self.add("accessors", bufferView=view, componentType={"f": 5126, "H": 5123}[code],
                        type={1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[len(rows[0])],
                        count=len(rows), min=[min(column) for column in zip(*stored)],
                        max=[max(column) for column in zip(*stored)])

    def mesh(self, points: list[Point], indices: list[int], mode: int, **attributes: int) -> int:
        return self.add("meshes", primitives=[{
            "attributes": {"POSITION": self.array("f", points), **attributes},
            "indices": self.array("H", [(index,) for index in indices]), "mode": mode}])

    def tell(self, *words: object) -> None:
        self.lines.append(" ".join(" ".join(map(str, word)) if isinstance(word, tuple)
                                   else str(word) for word in words))

    def place(self, mesh: int, centre: Point) -> None:
        self.add("nodes", name=f"body{len(self.lines)}", mesh=mesh, translation=centre)
        self.tell("body", mesh, centre)

    def text(self) -> str:
        nodes = self.gltf["nodes"]
        children = {child for node in nodes for child in node.get("children", [])}
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return json.dumps({
            "asset": {"version": "2.0"}, "buffers": [{"byteLength": len(self.data), "uri": uri}],
            "scenes": [{"nodes": [i for i in range(len(nodes)) if i not in children]}],
            **self.gltf})


def pyramid(layers: int) -> Scene:
    """Unit boxes 1.1 apart, from the bottom up."""
    count = sum(side * side for side in range(layers + 1))
    scene = Scene(f"a pyramid of {count:,} boxes", [{"node": "*"}])
    box = scene.mesh(CORNERS, STRIP, 5)
    scene.tell("box")
    for side in range(layers, 0, -1):
        for i in range(side):
            for k in range(side):
                middle = (side - 1) / 2
                scene.place(box, (1.1 * (i - middle), layers - side + 0.5, 1.1 * (k - middle)))
    return scene


def heap() -> Scene:
    """Stones of 8 kinds, each with 20 corners on an ellipsoid, dropped from a block of 10³."""
    scene = Scene("a heap of 1,000 hulls", [{"node": "*", "shape": "hull"}])
    chance = random.Random(1)
    for _ in range(8):
        radii = [chance.uniform(0.35, 0.5) for _ in range(3)]
        rays = [[chance.gauss(0, 1) for _ in range(3)] for _ in range(20)]
        points = [tuple(r * x / math.hypot(*ray) for r, x in zip(radii, ray)) for ray in rays]
        scene.mesh(points, list(range(len(points))), 5)
        scene.tell("hull", len(points), *points)
    for i in range(1000):
        x, z = (1.1 * (cell - 4.5) + chance.uniform(-0.05, 0.05) for cell in (i % 10, i // 10 % 10))
        scene.place(chance.randrange(8), (x, 0.6 + 1.1 * (i // 100), z))
    return scene


@dataclass
class Bone:
    name: str
    parent: str
    head: Point
    tail: Point
    radius: float
    limits: tuple[float, float]  # a hinge's ends, or a ball joint's cone and twist
    hinge: Point | None = None


def person() -> list[Bone]:
    bones = [Bone("Hips", "", (0, 0.92, 0), (0, 1.1, 0), 0.13, (0, 0)),
             Bone("Spine", "Hips", (0, 1.1, 0), (0, 1.28, 0), 0.12, (25, 20)),
             Bone("Chest", "Spine", (0, 1.28, 0), (0, 1.52, 0), 0.14, (20, 20)),
             Bone("Head", "Chest", (0, 1.52, 0), (0, 1.78, 0), 0.1, (45, 60))]
    for side, x in (("Left", 1), ("Right", -1)):
        leg = [(0.1 * x, 0.92, 0), (0.1 * x, 0.5, 0), (0.1 * x, 0.06, 0), (0.1 * x, 0.06, 0.22)]
        arm = [(reach * x, 1.44, 0) for reach in (0.18, 0.46, 0.72, 0.9)]
        bones += [
            Bone(f"{side}UpLeg", "Hips", leg[0], leg[1], 0.08, (60, 30)),
            Bone(f"{side}Leg", f"{side}UpLeg", leg[1], leg[2], 0.055, (0, 140), (1, 0, 0)),
            Bone(f"{side}Foot", f"{side}Leg", leg[2], leg[3], 0.045, (30, 15)),
            Bone(f"{side}Arm", "Chest", arm[0], arm[1], 0.05, (90, 60)),
            Bone(f"{side}ForeArm", f"{side}Arm", arm[1], arm[2], 0.04, (0, 140), (0, -x, 0)),
            Bone(f"{side}Hand", f"{side}ForeArm", arm[2], arm[3], 0.035, (45, 45))]
    return bones


def plus(a: Point, b: Point, times: float = 1) -> Point:
    return tuple(x + times * y for x, y in zip(a, b))


def capsule(bone: Bone) -> tuple[Point, Point]:
    along = plus(bone.tail, bone.head, -1)
    inset = min(bone.radius / math.hypot(*along), 0.45)
    return plus(bone.head, along, inset), plus(bone.tail, along, -inset)


def limb(bone: Bone) -> list[Point]:
    """Six rings of 8 points on the capsule, so that both programs get the same shape."""
    axis = [a != b for a, b in zip(bone.head, bone.tail)].index(True)
    way = math.copysign(1, bone.tail[axis] - bone.head[axis])
    points = []
    for ring, latitude in enumerate(map(math.radians, (-90, -45, 0, 0, 45, 90))):
        for longitude in (i * math.pi / 4 for i in range(8)):
            out = (way * math.sin(latitude), math.cos(latitude) * math.cos(longitude),
                   way * math.cos(latitude) * math.sin(longitude))
            points.append(plus(capsule(bone)[ring // 3], out[-axis:] + out[:-axis], bone.radius))
    return points


def add_person(scene: Scene, bones: list[Bone], binds: int, place: Point) -> None:
    first = len(scene.gltf.get("nodes", []))
    first_body = first // (len(bones) + 1) * len(bones)
    names = [bone.name for bone in bones]
    for i, bone in enumerate(bones):
        scene.tell("body", i, place)
        if not bone.parent:
            scene.add("nodes", name=bone.name, translation=plus(bone.head, place))
            continue
        parent = names.index(bone.parent)
        scene.add("nodes", name=bone.name, translation=plus(bone.head, bones[parent].head, -1))
        scene.gltf["nodes"][first + parent].setdefault("children", []).append(first + i)
        scene.tell("hinge" if bone.hinge else "ball", first_body + parent, first_body + i,
                   plus(bone.head, place), bone.hinge or plus(bone.tail, bone.head, -1),
                   bone.limits)
    scene.add("nodes", mesh=0, skin=scene.add(
        "skins", joints=list(range(first, first + len(bones))), inverseBindMatrices=binds))


def ragdolls() -> Scene:
    """People of 16 bones, dropped on each other from a block of 5 × 5 × 4."""
    scene = Scene("100 ragdolls", [], ["--ragdoll"])
    bones = person()
    owners = [i for i in range(len(bones)) for _ in range(48)]
    scene.mesh([point for bone in bones for point in limb(bone)],
               [48 * i + 8 * (k // 8 + up) + (k + round_) % 8
                for i in range(len(bones)) for k in range(40)
                for up, round_ in ((0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0))], 4,
               JOINTS_0=scene.array("H", [(owner, 0, 0, 0) for owner in owners]),
               WEIGHTS_0=scene.array("f", [(1, 0, 0, 0)] * len(owners)))
    binds = scene.array("f", [(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *(-x for x in bone.head), 1)
                              for bone in bones])
    for bone in bones:
        scene.tell("capsule", *capsule(bone), bone.radius)
    chance = random.Random(1)
    for i in range(100):
        x, z = (chance.uniform(-0.1, 0.1) for _ in range(2))
        add_person(scene, bones, binds, (2.1 * (i % 5) + x, 2.0 * (i // 25), i // 5 % 5 + z))
    return scene
