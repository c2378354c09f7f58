"""Automatic weights beside Blender's bone heat: how near the artist's they are, and their cost."""

import json
import math
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import CORPUS, MEGABYTE, Bench, corpus_files, milliseconds, print_table, race

# Reported apart, to show how the defaults do on models that they were not chosen for.
HELD_OUT = {"human-zombie", "kaiju-t-rex", "spider-animations"}


@dataclass
class Outcome:
    difference: float
    weightless: int
    seconds: float = 0


def blender(source: Path) -> Outcome:
    script = Path(__file__).with_name("blender_weights.py")
    command = ["blender", "-b", "--factory-startup", "--python-exit-code", "1", "--python",
               str(script), "--", str(source)]
    text = subprocess.check_output(command, env={**os.environ, "PATH": "/usr/bin:/bin"},
                                   stderr=subprocess.DEVNULL, text=True)
    words = text[text.index("RESULT") :].split()
    return Outcome(float(words[1]), int(words[2]), float(words[3]))


def ours(bench: Bench, source: Path, *options: str) -> Outcome:
    subprocess.run(bench.ours("rig", source, bench.output, *options), check=True)
    words = subprocess.check_output([bench.build / "bench/agreement", source, bench.output]).split()
    return Outcome(float(words[0]), int(words[1]))


def outcomes(bench: Bench, source: Path) -> list[Outcome]:
    """All start from a plain GLB, since this Blender reads no compressed one."""
    plain = bench.output.with_name("plain.glb")
    subprocess.run(bench.ours("convert", source, plain), check=True)
    return [blender(plain), ours(bench, plain), ours(bench, plain, "--weights", "heat")]


def painted_characters() -> list[Path]:
    """Each once: the corpus also has them in other formats and codecs."""
    files = sorted(corpus_files("character"),
                   key=lambda file: ("derived" in file.parts, file.suffix != ".glb", file.name))
    first: dict[str, Path] = {}
    for file in files:
        first.setdefault(file.stem.split("-")[0].replace("_", "").lower(), file)
    return list(first.values())


def is_skinned(source: Path) -> bool:
    data = source.read_bytes()
    return "skins" in json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])


def print_nearness(bench: Bench, title: str, sources: list[Path]) -> None:
    found = {source.name: outcomes(bench, source) for source in sources}
    if not found:
        return
    rows = [[name, *(f"{each.difference:.3f}" for each in row),
             f"{row[1].difference - row[0].difference:+.3f}", f"{row[0].weightless}",
             f"{row[1].weightless}"] for name, row in found.items()]
    totals = [sum(each.difference for each in column) for column in zip(*found.values())]
    shares = [f"{total / totals[0]:.2f}" for total in totals]
    rows.append(["Total, over Blender's", *shares, "", "", ""])
    heads = ["Input", "Blender", "Meshwright", "Plain heat", "Ours less Blender's",
             "Blender's weightless points", "Ours"]
    print_table(f"Rigging: the share of weight that differs from the file's, {title}", heads, rows)


def nearness(bench: Bench) -> None:
    rigs = [file for file in sorted(CORPUS.glob("characters/*.glb")) if is_skinned(file)]
    print_nearness(bench, "painted characters", painted_characters())
    print_nearness(bench, "other rigs", [file for file in rigs if file.stem not in HELD_OUT])
    print_nearness(bench, "held out", [file for file in rigs if file.stem in HELD_OUT])


def ring_of_bones(path: Path, count: int) -> None:
    """Along the middle of scan.glb."""
    angles = [math.tau * i / count for i in range(count + 1)]
    joints = [[math.cos(angle), 0, math.sin(angle)] for angle in angles]
    bones = [{"name": f"bone{i}", "parent": f"bone{i - 1}" if i > 0 else None,
              "head": joints[i], "tail": joints[i + 1]} for i in range(count)]
    path.write_text(json.dumps({"bones": bones}))


def cost(bench: Bench) -> None:
    creature = bench.inputs / "creature.glb"
    skeleton = bench.output.with_name("skeleton.json")
    ring_of_bones(skeleton, 64)
    (small,) = race([bench.ours("rig", creature, bench.output)], bench.output, rounds=5)
    theirs = blender(creature).seconds
    command = bench.ours("rig", bench.inputs / "scan.glb", bench.output, "--skeleton", skeleton)
    (large,) = race([command], bench.output, rounds=1)
    rows = [["creature.glb", milliseconds(small), f"{theirs * 1000:,.1f} ms",
             f"{theirs / small.seconds:.1f} ×", f"{small.peak_bytes / MEGABYTE:,.0f} MB"],
            ["scan.glb", milliseconds(large), "", "", f"{large.peak_bytes / MEGABYTE:,.0f} MB"]]
    heads = ["Input", "Meshwright", "Blender's solve alone", "Against it", "Our memory"]
    print_table("Rigging with 64 bones: time", heads, rows)


def rig(bench: Bench) -> None:
    nearness(bench)
    cost(bench)
