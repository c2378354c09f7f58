"""Runs inside Blender: its automatic weights for a skinned GLB, against the file's own.

Prints the share of weight that differs, the vertices left with none, and the seconds of the solve.
"""

import sys
import time
from typing import Any

import bmesh
import bpy

Weights = dict[str, float]


def weld(thing: Any) -> None:
    """Bone heat needs a connected surface, and glTF has it split at every seam."""
    mesh = bmesh.new()
    mesh.from_mesh(thing.data)
    bmesh.ops.remove_doubles(mesh, verts=mesh.verts, dist=1e-6 * thing.dimensions.length)
    mesh.to_mesh(thing.data)


def weights_of(thing: Any) -> list[Weights]:
    names = [group.name for group in thing.vertex_groups]
    found = []
    for vertex in thing.data.vertices:
        total = sum(entry.weight for entry in vertex.groups)
        found.append({names[entry.group]: entry.weight / total
                      for entry in vertex.groups if entry.weight > 0})
    return found


def solve(things: list[Any], armature: Any) -> float:
    bpy.ops.object.select_all(action="DESELECT")
    armature.data.pose_position = "REST"
    for thing in things:
        thing.vertex_groups.clear()
        thing.modifiers.clear()
        thing.select_set(True)
    armature.select_set(True)
    bpy.context.view_layer.objects.active = armature
    start = time.perf_counter()
    bpy.ops.object.parent_set(type="ARMATURE_AUTO")
    return time.perf_counter() - start


def main() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=sys.argv[-1], import_shading="SMOOTH")
    things = [thing for thing in bpy.data.objects if thing.type == "MESH" and thing.vertex_groups]
    for thing in things:
        weld(thing)
    theirs = [weights for thing in things for weights in weights_of(thing)]
    seconds = solve(things, things[0].find_armature())
    ours = [weights for thing in things for weights in weights_of(thing)]
    shared = sum(min(weight, b.get(bone, 0)) for a, b in zip(ours, theirs)
                 for bone, weight in a.items())
    print("RESULT", 1 - shared / len(ours), sum(not weights for weights in ours), seconds)


main()
