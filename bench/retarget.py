"""How well clips carry over between characters, as three.js plays them."""

import json
import statistics
import subprocess
from pathlib import Path
from typing import Any

from harness import CORPUS, Bench, print_table


def rig(arm: str, leg: str, sides: str) -> dict[str, Any]:
    return {"arms": [[name + side for name in arm.split()] for side in sides.split()],
            "legs": [[name + side for name in leg.split()] for side in sides.split()], "up": "y"}


UNREAL = ("upperarm lowerarm hand", "thigh calf foot ball")
RIGS: dict[str, dict[str, Any]] = {
    "gltf/kaykit/Knight.glb":
        rig("upperarm lowerarm wrist", "upperleg lowerleg foot toes", ".l .r"),
    "gltf/gdquest/mannequiny-0.3.0.glb": rig(*UNREAL, ".l .r"),
    "gltf/vulkan/CesiumMan-Binary/CesiumMan.glb": {
        "arms": [[f"Skeleton_arm_joint_{end}" for end in ends.split()]
                 for ends in ("L__4_ L__3_ L__2_", "R R__2_ R__3_")],
        "legs": [[f"leg_joint_{side}_{i}" for i in (1, 2, 3, 5)] for side in "LR"], "up": "z"},
    **{f"characters/human-{n}.glb": rig(*UNREAL, "_l _r") for n in ("male", "zombie", "bunny")},
}
SOURCES: list[str] = list(RIGS)[:3]  # the others have no clips


def score(bench: Bench, source: str, target: str) -> list[dict[str, Any]]:
    subprocess.run(bench.ours("convert", CORPUS / target, bench.output, "--add-clips",
                              CORPUS / source), check=True, stderr=subprocess.DEVNULL)
    script = Path(__file__).with_name("retarget_score.mjs")
    scores: list[dict[str, Any]] = json.loads(subprocess.check_output(
        ["node", script, CORPUS / source, bench.output, json.dumps(RIGS[source]),
         json.dumps(RIGS[target])]))
    return scores


def row(source: str, target: str, scores: list[dict[str, Any]]) -> list[str]:
    return [Path(source).stem, Path(target).stem, str(len(scores)),
            *(f"{statistics.mean(clip[key] for clip in scores):.1f}°" for key in ("arms", "legs")),
            *(f"{max(clip[key] for clip in scores):.2%}" for key in ("stretch", "sink", "slide")),
            str(sum(clip["slide"] >= 0.02 for clip in scores))]


def retarget(bench: Bench) -> None:
    rows = [row(source, target, score(bench, source, target))
            for source in SOURCES for target in RIGS
            if source != target and (CORPUS / source).exists() and (CORPUS / target).exists()]
    print_table("Retargeting", ["From", "To", "Clips", "Arms", "Legs", "Length", "Sinking",
                                "Sliding", "Clips that slide 2%"], rows)
