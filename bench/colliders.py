"""Decomposing 100,000 triangles, beside Bullet's time on the small pyramid."""

import json
import math
import statistics
import struct
import subprocess
from pathlib import Path

from harness import MEGABYTE, Bench, milliseconds, print_table, race
from simulate import run_peer
from simulate_scenes import pyramid

Point = tuple[float, float, float]
ROUND, ACROSS = 500, 100


def knobbly_ring(u: float, v: float) -> Point:
    thickness = 0.35 + 0.08 * math.sin(7 * u) * math.cos(3 * v)
    radius = 1 + 0.2 * math.cos(3 * u) + thickness * math.cos(v)
    height = 0.3 * math.sin(2 * u) - thickness * math.sin(v)
    return radius * math.cos(u), height, radius * math.sin(u)


def open_bowl(u: float, v: float) -> Point:
    return math.sin(v / 4) * math.cos(u), -math.cos(v / 4), math.sin(v / 4) * math.sin(u)


def write_stl(path: Path, rows: list[list[Point]]) -> None:
    triangles = [struct.pack("<12x9f2x", *rows[i][k], *second, *third)
                 for i in range(ROUND) for k in range(ACROSS)
                 for second, third in [(rows[i + 1][k], rows[i + 1][k + 1]),
                                       (rows[i + 1][k + 1], rows[i][k + 1])]]
    path.write_bytes(struct.pack("<80xI", len(triangles)) + b"".join(triangles))


def colliders(bench: Bench) -> None:
    bullet = statistics.median(run_peer(bench, "bullet", pyramid(15)).seconds for _ in range(3))
    model = bench.output.with_name("solid.stl")
    report = bench.output.with_name("report.json")
    rows = []
    for name, surface in {"a knobbly ring": knobbly_ring, "a bowl of one sheet": open_bowl}.items():
        write_stl(model, [[surface(math.tau * (i % ROUND) / ROUND, math.tau * k / ACROSS)
                           for k in range(ACROSS + 1)] for i in range(ROUND + 1)])
        command = bench.ours("convert", model, bench.output, "--colliders", "--threads", 2)
        [cost] = race([command], bench.output, 5)
        subprocess.run([*command, "--report", str(report)], check=True)
        [step] = json.loads(report.read_text())["steps"]
        rows.append([name, milliseconds(cost), f"{cost.seconds / bullet:.2f} ×",
                     str(step["pieces"]), f"{step['colliders_error']:.1%}",
                     f"{cost.peak_bytes / MEGABYTE:.0f} MB"])
    print_table(f"Colliders for 100,000 triangles (Bullet's small pyramid: {bullet:.2f} s)",
                ["Mesh", "Time", "Of Bullet's", "Pieces", "Distance", "Memory"], rows)
