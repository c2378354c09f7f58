"""The simplifier beside Debian's gltfpack: how near it stays, and how long it takes."""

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


def simplify(bench: Bench) -> None:
    nearness(bench)
    speed(bench)
