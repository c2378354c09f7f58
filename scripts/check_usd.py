"""Has OpenUSD judge what the program writes: ARKit's rules, and where each surface is in time.

Usage: check_usd.py PROGRAM MODEL...

Each model is written as .usdz and as .usda. The package must pass both of usdchecker's rule sets,
and the text must hold the same specs. The triangles that UsdSkel poses must be those of the
program's own pose of the model. scripts/check-usd provides the Python that has OpenUSD.
"""

import json
import math
import struct
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pxr import Gf, Sdf, Usd, UsdGeom, UsdSkel, UsdUtils, UsdValidation

TOLERANCE = 1e-3  # of the diagonal: a joint's scale is a 16-bit float
MOMENTS = (0.137, 0.618)  # shares of the clip, which fall between keys
SAMPLED_TRIANGLES = 60

Triangle = tuple[Any, ...]


def run(program: str, *arguments: object) -> subprocess.CompletedProcess[str]:
    words = [program, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def broken_rules(package: Path, validation: Any) -> Iterator[str]:
    """What `usdchecker --arkit` reports, with and without --useOldComplianceCheckerInterface."""
    checker = UsdUtils.ComplianceChecker(arkit=True, skipARKitRootLayerCheck=False)
    checker.CheckCompliance(str(package))
    yield from checker.GetErrors() + checker.GetFailedChecks() + checker.GetWarnings()
    for error in validation.Validate(Usd.Stage.Open(str(package))):
        yield error.GetMessage()


def fields(layer: Any) -> dict[tuple[str, str], Any]:
    """All that a layer holds, but for where its images are."""
    found = {}

    def visit(path: Any) -> None:
        spec = layer.GetObjectAtPath(path)
        if spec and path.name != "inputs:file":
            found.update({(str(path), key): spec.GetInfo(key) for key in spec.ListInfoKeys()})

    layer.Traverse("/", visit)
    return found


def differences(package: Path, text: Path) -> Iterator[str]:
    ours, theirs = (fields(Sdf.Layer.FindOrOpen(str(path))) for path in (package, text))
    for key in sorted(ours.keys() | theirs.keys()):
        if ours.get(key) != theirs.get(key):
            yield f"the crate and the text differ in {key}"


def morph(prim: Any, points: Any, skinning: Any, skeleton: Any, time: float) -> None:
    shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(prim))
    animated = skeleton.GetAnimQuery().ComputeBlendShapeWeights(time)
    weights = skinning.GetBlendShapeMapper().Remap(animated)
    shapes.ComputeDeformedPoints(
        *shapes.ComputeSubShapeWeights(weights),
        shapes.ComputeBlendShapePointIndices(),
        shapes.ComputeSubShapePointOffsets(),
        points,
    )


def posed_points(prim: Any, time: Any) -> Any:
    """In the prim's frame, which in our files is also that of its skeleton."""
    points = UsdGeom.Mesh(prim).GetPointsAttr().Get()
    if prim.HasAPI(UsdSkel.BindingAPI):
        cache = UsdSkel.Cache()
        cache.Populate(UsdSkel.Root.Find(prim), Usd.TraverseInstanceProxies())
        skinning = cache.GetSkinningQuery(prim)
        skeleton = cache.GetSkelQuery(UsdSkel.BindingAPI(prim).GetInheritedSkeleton())
        if skinning.HasBlendShapes():
            morph(prim, points, skinning, skeleton, time)
        joints = skeleton.ComputeSkinningTransforms(time)
        if not skinning.ComputeSkinnedPoints(joints, points, time):
            raise ValueError(f"{prim.GetPath()} cannot be skinned")
    return points


def usd_triangles(stage: Any, time: Any) -> list[Triangle]:
    triangles: list[Triangle] = []
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        mesh = UsdGeom.Mesh(prim)
        if not mesh or mesh.ComputeVisibility(time) == "invisible":
            continue
        world = mesh.ComputeLocalToWorldTransform(time)
        if world.ExtractRotationMatrix() == Gf.Matrix3d(0):
            continue
        points = [world.Transform(Gf.Vec3d(point)) for point in posed_points(prim, time)]
        corners = [points[index] for index in mesh.GetFaceVertexIndicesAttr().Get()]
        second, third = (2, 1) if world.GetDeterminant3() < 0 else (1, 2)
        triangles += zip(corners[::3], corners[second::3], corners[third::3], strict=True)
    return triangles


def stl_triangles(path: Path) -> list[Triangle]:
    rows = struct.iter_unpack("<12fH", path.read_bytes()[84:])
    return [tuple(Gf.Vec3d(*row[at : at + 3]) for at in (3, 6, 9)) for row in rows]


def gap(a: Triangle, b: Triangle) -> float:
    """Between the corners of two triangles that wind the same way."""
    return min(max(math.dist(a[k], b[(k + turn) % 3]) for k in range(3)) for turn in range(3))


def largest_gap(ours: list[Triangle], theirs: list[Triangle]) -> float:
    """From some of our triangles to the nearest of theirs, as a share of the diagonal."""
    box = Gf.Range3d()
    for triangle in ours:
        box.UnionWith(triangle[0]).UnionWith(triangle[1]).UnionWith(triangle[2])
    size = box.GetSize().GetLength() or 1
    centres = [tuple(a + b + c) for a, b, c in theirs]
    largest = 0.0
    for index in range(0, len(ours), len(ours) // SAMPLED_TRIANGLES + 1):
        triangle = ours[index]
        found = gap(triangle, theirs[index])
        if found > TOLERANCE * size:  # skinned meshes come in another order
            centre = tuple(triangle[0] + triangle[1] + triangle[2])
            reach = 3 * TOLERANCE * size
            near = (i for i, other in enumerate(centres) if math.dist(centre, other) <= reach)
            found = min((gap(triangle, theirs[i]) for i in near), default=found)
        largest = max(largest, found / size)
    return largest


def misplaced(program: str, model: str, package: Path) -> Iterator[str]:
    stage = Usd.Stage.Open(str(package))
    posed = package.with_suffix(".stl")
    shares = MOMENTS if stage.HasAuthoredTimeCodeRange() else ()
    rate = stage.GetTimeCodesPerSecond()
    for code in [None, *(share * stage.GetEndTimeCode() for share in shares)]:
        moment = [] if code is None else ["--clip", 0, "--time", code / rate]
        result = run(program, "pose", model, posed, "--pointers", *moment)
        ours = stl_triangles(posed) if result.returncode == 0 else []
        time = Usd.TimeCode.Default() if code is None else Usd.TimeCode(code)
        theirs = usd_triangles(stage, time)
        if len(ours) != len(theirs):
            yield f"at {code} it has {len(theirs)} triangles, not {len(ours)} {result.stderr}"
        elif ours and (found := largest_gap(ours, theirs)) > TOLERANCE:
            yield f"at {code} a triangle is off by {found:.2g} of the diagonal"


def faults(program: str, model: str, stem: Path, validation: Any) -> Iterator[str]:
    package, text = stem.with_suffix(".usdz"), stem.with_suffix(".usda")
    for output in (package, text):
        result = run(program, "convert", model, output)
        if result.returncode != 0:
            yield result.stderr
            return
    yield from broken_rules(package, validation)
    yield from differences(package, text)
    yield from misplaced(program, model, package)


def list_models(given: list[str]) -> Iterator[str]:
    """A folder is a corpus, whose cases.json tags its textured, skinned and animated models."""
    for path in map(Path, given):
        if not path.is_dir():
            yield str(path)
            continue
        for case in json.loads((path / "cases.json").read_text(encoding="utf-8")):
            tags = set(case["tags"])
            if tags & {"textures", "skin", "morph", "animation"} and "refuse" not in tags:
                yield str(path / case["file"])


def main() -> None:
    warnings.simplefilter("ignore", DeprecationWarning)
    models = list(list_models(sys.argv[2:]))
    registry = UsdValidation.ValidationRegistry()
    validation = UsdValidation.ValidationContext(registry.GetOrLoadAllValidators())
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for index, model in enumerate(models):
            found = list(faults(sys.argv[1], model, Path(folder, str(index)), validation))
            failed += bool(found)
            for fault in found[:5]:
                print(f"{model}: {fault}")
    print(f"{len(models) - failed} of {len(models)} models pass")
    sys.exit(1 if failed or not models else 0)


if __name__ == "__main__":
    main()
