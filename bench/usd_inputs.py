"""Saves the benchmarks' scan and city as USD, through OpenUSD. Usage: usd_inputs.py FOLDER"""

import json
import struct
import sys
from pathlib import Path
from typing import Any

from pxr import Gf, Sdf, Vt

FOLDER: Path = Path(sys.argv[1])
TYPES: Any = Sdf.ValueTypeNames


class Glb:
    """Reads the tightly packed arrays that Blender writes."""

    def __init__(self, name: str) -> None:
        data = memoryview((FOLDER / name).read_bytes())
        size = struct.unpack_from("<I", data, 12)[0]
        self.json: Any = json.loads(bytes(data[20:20 + size]))
        self.buffer = data[28 + size:]

    def array(self, index: int, kind: Any) -> Any:
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        data: Any = self.buffer[view["byteOffset"]:][:view["byteLength"]]
        code = {5123: "H", 5125: "I", 5126: "f"}[accessor["componentType"]]
        row: Any = {"SCALAR": [], "VEC2": [2], "VEC3": [3]}[accessor["type"]]
        return kind.FromBuffer(data.cast(code, [accessor["count"], *row]))


def define(parent: Any, name: str, kind: str) -> Any:
    return Sdf.PrimSpec(parent, name, Sdf.SpecifierDef, kind)


def put(prim: Any, name: str, kind: Any, value: Any = None, interpolation: str = "") -> Any:
    attribute = Sdf.AttributeSpec(prim, name, kind)
    if value is not None:
        attribute.default = value
    if interpolation:
        attribute.SetInfo("interpolation", interpolation)
    return attribute


def new_layer() -> tuple[Any, Any]:
    layer = Sdf.Layer.CreateAnonymous()
    layer.defaultPrim = "root"
    layer.pseudoRoot.SetInfo("upAxis", "Y")
    layer.pseudoRoot.SetInfo("metersPerUnit", 1.0)
    return layer, define(layer, "root", "Xform")


def save(layer: Any, name: str, endings: tuple[str, ...] = (".usdc", ".usda")) -> None:
    for ending in endings:
        layer.Export(str(FOLDER / name) + ending)


def add_mesh(parent: Any, glb: Glb, primitive: Any, form: str) -> Any:
    """A `scanned` mesh has indexed UVs. An `exported` one has a normal and a UV for each corner, as
    Blender writes them. A `tiny` one is the first triangle of that."""
    indices = glb.array(primitive["indices"], Vt.IntArray)
    points = glb.array(primitive["attributes"]["POSITION"], Vt.Vec3fArray)
    normals = glb.array(primitive["attributes"]["NORMAL"], Vt.Vec3fArray)
    uvs = glb.array(primitive["attributes"]["TEXCOORD_0"], Vt.Vec2fArray)
    if form == "tiny":
        points, indices = Vt.Vec3fArray([points[i] for i in indices[:3]]), Vt.IntArray([0, 1, 2])
    mesh = define(parent, "mesh", "Mesh")
    if form == "scanned":
        put(mesh, "primvars:st:indices", TYPES.IntArray, indices)
    else:
        normals = Vt.Vec3fArray([normals[i] for i in indices])
        uvs = Vt.Vec2fArray([uvs[i] for i in indices])
    put(mesh, "faceVertexCounts", TYPES.IntArray, Vt.IntArray(len(indices) // 3, [3]))
    put(mesh, "faceVertexIndices", TYPES.IntArray, indices)
    put(mesh, "points", TYPES.Point3fArray, points)
    put(mesh, "normals", TYPES.Normal3fArray, normals,
        "vertex" if form == "scanned" else "faceVarying")
    put(mesh, "primvars:st", TYPES.TexCoord2fArray, uvs, "faceVarying")
    put(mesh, "subdivisionScheme", TYPES.Token, "none")
    return mesh


def add_material(parent: Any, source: Any) -> Any:
    material = define(parent, source["name"], "Material")
    shader = define(material, "surface", "Shader")
    color = source["pbrMetallicRoughness"]["baseColorFactor"][:3]
    put(shader, "info:id", TYPES.Token, "UsdPreviewSurface")
    put(shader, "inputs:diffuseColor", TYPES.Color3f, Gf.Vec3f(*color))
    output = put(shader, "outputs:surface", TYPES.Token)
    put(material, "outputs:surface", TYPES.Token).connectionPathList.explicitItems = [output.path]
    return material


def add_part(parent: Any, glb: Glb, source: Any, materials: list[Any], form: str) -> Any:
    part = define(parent, source["name"], "Xform")
    primitive = source["primitives"][0]
    mesh = add_mesh(part, glb, primitive, form)
    mesh.SetInfo("apiSchemas", Sdf.TokenListOp.Create(prependedItems=["MaterialBindingAPI"]))
    binding = Sdf.RelationshipSpec(mesh, "material:binding", custom=False)
    binding.targetPathList.explicitItems = [materials[primitive["material"]].path]
    return part


def add_node(parent: Any, glb: Glb, index: int, parts: list[Any]) -> None:
    node = glb.json["nodes"][index]
    prim = define(parent, node["name"], "Xform")
    if "mesh" in node:
        x, y, z, w = node["rotation"]
        prim.instanceable = True
        prim.referenceList.Prepend(Sdf.Reference(primPath=parts[node["mesh"]].path))
        put(prim, "xformOp:translate", TYPES.Double3, Gf.Vec3d(*node["translation"]))
        put(prim, "xformOp:orient", TYPES.Quatf, Gf.Quatf(w, x, y, z))
        put(prim, "xformOpOrder", TYPES.TokenArray, ["xformOp:translate", "xformOp:orient"])
    for child in node.get("children", []):
        add_node(prim, glb, child, parts)


def scan(form: str) -> Any:
    glb = Glb("scan.glb")
    layer, root = new_layer()
    add_mesh(root, glb, glb.json["meshes"][0]["primitives"][0], form)
    return layer


def city(name: str, form: str, districts: int) -> None:
    """Each placement is an instance of a part. Further districts are copies of the first."""
    glb = Glb("city.glb")
    layer, root = new_layer()
    district = define(root, "district0", "Xform")
    looks = define(district, "materials", "Scope")
    materials = [add_material(looks, source) for source in glb.json["materials"]]
    library = Sdf.PrimSpec(district, "parts", Sdf.SpecifierClass)
    parts = [add_part(library, glb, source, materials, form) for source in glb.json["meshes"]]
    for index in glb.json["scenes"][0]["nodes"]:
        add_node(district, glb, index, parts)
    for copy in range(1, districts):
        Sdf.CopySpec(layer, district.path, layer, root.path.AppendChild(f"district{copy}"))
    save(layer, name)


save(scan("scanned"), "scan")
city("city", "exported", 1)
city("prims", "tiny", 1)
city("prims10", "tiny", 10)
save(scan("exported"), "corners", (".usdc",))
