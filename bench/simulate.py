"""A pyramid of boxes, beside Bullet."""

import base64
import json
import math
import statistics
import struct
import subprocess
from pathlib import Path

from harness import MEGABYTE, Bench, print_table, run_once

Point = tuple[float, float, float]


def pyramid(layers: int) -> list[Point]:
    """The centres of unit boxes 1.1 apart, from the bottom up."""
    return [
        (1.1 * (i - (side - 1) / 2), layers - side + 0.5, 1.1 * (k - (side - 1) / 2))
        for side in range(layers, 0, -1)
        for i in range(side)
        for k in range(side)
    ]


def write_scene(path: Path, centres: list[Point]) -> None:
    corners = [((corner >> axis) & 1) - 0.5 for corner in range(8) for axis in range(3)]
    strip = [6, 7, 4, 5, 1, 7, 3, 6, 2, 4, 0, 1, 2, 3]
    data = struct.pack("<24f14B", *corners, *strip)
    path.write_text(json.dumps({
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": len(data), "uri": "data:application/octet-stream;base64,"
                     + base64.b64encode(data).decode()}],
        "bufferViews": [{"buffer": 0, "byteLength": 96},
                        {"buffer": 0, "byteOffset": 96, "byteLength": 14}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3",
                       "min": [-0.5] * 3, "max": [0.5] * 3},
                      {"bufferView": 1, "componentType": 5121, "count": 14, "type": "SCALAR"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": 5}]}],
        "nodes": [{"name": f"box{i}", "mesh": 0, "translation": centre}
                  for i, centre in enumerate(centres)],
        "scenes": [{"nodes": list(range(len(centres)))}],
    }))


def bullet(bench: Bench, centres: list[Point]) -> tuple[float, float]:
    """The seconds that its steps take, and how far the top box moves."""
    text = "\n".join(" ".join(map(str, centre)) for centre in centres)
    printed = subprocess.check_output([bench.build / "bench/bullet"], input=text, text=True)
    seconds, *top = map(float, printed.split())
    return seconds, math.dist(top, centres[-1])


def top_at_the_end(bench: Bench, command: list[str]) -> list[float]:
    """With --rest, since a clip's keys have a tolerance."""
    rested = bench.output.with_name("rested.gltf")
    subprocess.run([str(rested) if word == str(bench.output) else word for word in command]
                   + ["--rest"], check=True)
    place: list[float] = json.loads(rested.read_text())["nodes"][-1]["translation"]
    return place


def row(bench: Bench, layers: int, rounds: int) -> list[str]:
    centres = pyramid(layers)
    scene = bench.output.with_name("pyramid.gltf")
    bodies = bench.output.with_name("bodies.json")
    write_scene(scene, centres)
    bodies.write_text(json.dumps({"sleep": False, "bodies": [{"node": "*"}]}))
    command = bench.ours("simulate", scene, bench.output, "--bodies", bodies, "--to", 5)
    runs = [(run_once(command, bench.output), bullet(bench, centres)) for _ in range(rounds)]
    ours = statistics.median(cost.seconds for cost, _ in runs)
    theirs = statistics.median(seconds for _, (seconds, _) in runs)
    moved = math.dist(top_at_the_end(bench, command), centres[-1])
    return [f"{len(centres):,}", f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.2f} ×",
            f"{moved * 1000:.2f} mm", f"{runs[0][1][1] * 1000:.2f} mm",
            f"{runs[0][0].peak_bytes / MEGABYTE:.0f} MB"]


def simulate(bench: Bench) -> None:
    heads = ["Boxes", "Meshwright", "Bullet's steps", "Against it", "Our top moves", "Bullet's",
             "Our memory"]
    print_table("Simulating a pyramid for 5 s", heads, [row(bench, 15, 5), row(bench, 33, 1)])
