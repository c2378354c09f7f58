"""How near a fitted skeleton's joints come to those that a character's author placed."""

import json
import math
import subprocess
from pathlib import Path

from harness import CORPUS, Bench, milliseconds, print_table, race

JOINTS = ["UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot"]
UNREAL = ["upperarm", "lowerarm", "hand", "thigh", "calf", "foot"]
KAYKIT = ["upperarm", "lowerarm", "wrist", "upperleg", "lowerleg", "foot"]
CESIUM = [
    *(f"Skeleton_arm_joint_L__{i}_" for i in (4, 3, 2)), *(f"leg_joint_L_{i}" for i in (1, 2, 3)),
    *(f"Skeleton_arm_joint_R{end}" for end in ("", "__2_", "__3_")),
    *(f"leg_joint_R_{i}" for i in (1, 2, 3)),
]


def sided(names: list[str], mark: str) -> list[str]:
    return [f"{name}{mark}{side}" for side in "lr" for name in names]


# Each file's own names for JOINTS, on the left and then on the right.
TUNED = {
    "characters/human-male.glb": sided(UNREAL, "_"),
    "characters/human-bunny.glb": sided(UNREAL, "_"),
    "gltf/kaykit/Knight.glb": sided(KAYKIT, "."),
    "gltf/vulkan/CesiumMan-Binary/CesiumMan.glb": CESIUM,
}
HELD_OUT = {
    "characters/human-zombie.glb": sided(UNREAL, "_"),
    "gltf/gdquest/mannequiny-0.3.0.glb": sided(UNREAL, "."),
}
TIMED = "characters/human-male.glb"


def write_bare(source: Path, bare: Path, splits: int = 0) -> dict[str, list[float]]:
    """Returns the places of the source's joints."""
    command = ["/usr/bin/python3", Path(__file__).with_name("bare_mesh.py"), source, bare, splits]
    joints: dict[str, list[float]] = json.loads(subprocess.check_output(list(map(str, command))))
    return joints


def errors(bench: Bench, source: Path, names: list[str]) -> list[float]:
    """For each of JOINTS, the mean of both sides, in percent of the height."""
    bare, saved = bench.output.with_name("bare.obj"), bench.output.with_name("fitted.json")
    theirs = write_bare(source, bare)
    subprocess.run(bench.ours("rig", bare, bench.output, "--skeleton", "humanoid", "--weights",
                              "envelope", "--save-skeleton", saved), check=True)
    ours = {bone["name"]: bone["head"] for bone in json.loads(saved.read_text())["bones"]}
    levels = [float(line.split()[2]) for line in bare.read_text().splitlines() if line[0] == "v"]
    fitted = [ours[side + joint] for side in ("left", "right") for joint in JOINTS]
    gaps = [math.dist(head, theirs[name]) for head, name in zip(fitted, names)]
    return [50 * (left + right) / (max(levels) - min(levels))
            for left, right in zip(gaps, gaps[len(JOINTS) :])]


def speed(bench: Bench, source: Path) -> None:
    bare, dense, saved = map(bench.output.with_name, ("bare.obj", "dense.glb", "fitted.json"))
    write_bare(source, bare, splits=2)
    subprocess.run(bench.ours("convert", bare, dense, "--weld"), check=True)
    rig = bench.ours("rig", dense, bench.output, "--skeleton")[:-1]
    subprocess.run([*rig, "humanoid", "--save-skeleton", saved, "--quiet"], check=True)
    costs = race([bench.ours("convert", dense, bench.output), [*rig, str(saved), "--quiet"],
                  [*rig, "humanoid", "--quiet"]], bench.output, 5)
    plain, weighted, fitted = (cost.seconds for cost in costs)
    print_table(f"A fitted skeleton: time on {source.name}, subdivided twice",
                ["Convert", "Rig, skeleton given", "Rig, skeleton fitted", "Fit / weights"],
                [[*map(milliseconds, costs), f"{(fitted - weighted) / (weighted - plain):.2f}"]])


def fit(bench: Bench) -> None:
    rows = []
    for files, note in ((TUNED, ""), (HELD_OUT, ", held out")):
        for file, names in files.items():
            if (CORPUS / file).exists():
                found = errors(bench, CORPUS / file, names)
                figures = [*found, sum(found) / len(found)]
                rows.append([Path(file).name + note, *(f"{each:.1f}" for each in figures)])
    heads = ["Input", "Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle", "Mean"]
    print_table("A fitted skeleton: distance from the file's joints, in % of height", heads, rows)
    if (CORPUS / TIMED).exists():
        speed(bench, CORPUS / TIMED)
