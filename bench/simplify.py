"""The simplifier beside Debian's gltfpack: how near it stays, and how long it takes."""

import math
import subprocess
from pathlib import Path

from harness import Bench, corpus_files, memory, milliseconds, print_table, race


def measure(bench: Bench, original: Path, simplified: Path) -> tuple[int, float]:
    """The triangles, and the RMS distance of the original's vertices as a share of its diagonal."""
    words = subprocess.check_output([bench.build / "bench/distance", original, simplified]).split()
    return int(words[0]), float(words[1])


def gltfpack(source: Path, output: Path) -> list[str]:
    return ["gltfpack", "-noq", "-si", "0.1", "-i", str(source), "-o", str(output)]


def nearness_row(bench: Bench, source: Path) -> list[str]:
    """Both start from a plain GLB, since gltfpack reads neither Draco nor PLY."""
    plain = bench.output.with_name("plain.glb")
    subprocess.run(bench.ours("convert", source, plain), check=True)
    subprocess.run(gltfpack(plain, bench.output), check=True, stderr=subprocess.DEVNULL)
    goal, theirs = measure(bench, plain, bench.output)
    # As a share, since a mesh that is drawn twice counts twice here and once in --simplify.
    share = f"{100 * goal / measure(bench, plain, plain)[0]:.9f}%"
    subprocess.run(bench.ours("mesh", plain, bench.output, "--simplify", share), check=True)
    count, ours = measure(bench, plain, bench.output)
    return [source.name, f"{goal:,}", f"{theirs:.2e}", f"{count:,}", f"{ours:.2e}",
            f"{ours / theirs:.2f}"]


def nearness(bench: Bench) -> None:
    heads = ["Input", "gltfpack's triangles", "Its RMS", "Ours", "Our RMS", "Share of its RMS"]
    sources = [*corpus_files("dense"), bench.inputs / "scan.glb"]
    print_table("Simplifying: distance", heads, [nearness_row(bench, path) for path in sources])


def speed(bench: Bench) -> None:
    source = bench.inputs / "scan.glb"
    commands = [bench.ours("mesh", source, bench.output, "--simplify", "10%"),
                gltfpack(source, bench.output)]
    ours, theirs = race(commands, bench.output, rounds=5)
    row = [source.name, milliseconds(ours), milliseconds(theirs),
           f"{theirs.seconds / ours.seconds:.2f} ×", memory(ours, source)]
    heads = ["Input", "Meshwright", "gltfpack", "Against it", "Our memory"]
    print_table("Simplifying to 10%: time", heads, [row])


def write_spikes(path: Path, count: int) -> None:
    """Six-sided spindles in every direction, which all start at the origin."""
    lines = ["v 0 0 0"]
    for i in range(count):
        pitch, yaw, width = math.asin(1 - (2 * i + 1) / count), 2.4 * i, 0.8 / math.sqrt(count)
        for k in range(7):
            reach, off = (0.6, width) if k < 6 else (1, 0)
            up, around = pitch + off * math.sin(k), yaw + off * math.cos(k)
            lines.append(f"v {reach * math.cos(up) * math.cos(around)} {reach * math.sin(up)} "
                         f"{reach * math.cos(up) * math.sin(around)}")
        for k in range(6):
            here, beside = k - 7, (k + 1) % 6 - 7
            lines += [f"f 1 {beside} {here}", f"f -1 {here} {beside}"]
    path.write_text("\n".join(lines) + "\n")


def growth(bench: Bench) -> None:
    sources = {count: bench.output.with_name(f"spikes{count}.obj") for count in (2_000, 20_000)}
    for count, source in sources.items():
        write_spikes(source, count)
    small, large = race([bench.ours("mesh", source, bench.output, "--simplify", "50%")
                         for source in sources.values()], bench.output, rounds=3)
    row = [milliseconds(small), milliseconds(large), f"{large.seconds / small.seconds:.1f} ×"]
    print_table("Simplifying: growth", ["2,000 pieces", "20,000", "Growth"], [row])


def simplify(bench: Bench) -> None:
    nearness(bench)
    speed(bench)
    growth(bench)
