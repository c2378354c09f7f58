"""Runs the benchmarks and prints their tables. Start it through scripts/bench."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

PEERS: Path = Path(__file__).parent / "node_modules"
MEGABYTE: float = 1e6


@dataclass
class Bench:
    build: Path
    inputs: Path
    output: Path

    def ours(self, *arguments: object) -> list[str]:
        return [str(word) for word in (self.build / "meshwright", *arguments, "--quiet")]


@dataclass
class Cost:
    seconds: float
    peak_bytes: int


def run_once(command: list[str], output: Path) -> Cost:
    """The whole process, from its start to its end, writing a file that is not there yet."""
    output.unlink(missing_ok=True)
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0 or not output.exists():
        sys.exit(f"This failed: {' '.join(command)}")
    return Cost(seconds, usage.ru_maxrss * 1024)


def race(commands: list[list[str]], output: Path, rounds: int) -> list[Cost]:
    """Each command's median time and greatest memory. They take turns, so noise hits all alike."""
    runs = [[run_once(command, output) for command in commands] for _ in range(rounds)]
    return [
        Cost(statistics.median(c.seconds for c in costs), max(c.peak_bytes for c in costs))
        for costs in zip(*runs)
    ]


def print_table(title: str, heads: list[str], rows: list[list[str]]) -> None:
    widths = [max(len(cell) for cell in column) for column in zip(heads, *rows)]
    print(f"\n### {title}\n")
    for row in [heads, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
    sys.stdout.flush()


def milliseconds(cost: Cost) -> str:
    return f"{cost.seconds * 1000:,.1f} ms"


def memory(cost: Cost, source: Path) -> str:
    share = cost.peak_bytes / source.stat().st_size
    return f"{cost.peak_bytes / MEGABYTE:.0f} MB ({share:.2f} × the file)"


def gltf_row(bench: Bench, name: str) -> list[str]:
    source = bench.inputs / name
    files = ["-i", str(source), "-o", str(bench.output)]
    ours, gltfpack, pipeline = race(
        [
            bench.ours("convert", source, bench.output),
            ["gltfpack", "-noq", "-kn", "-km", *files],
            [str(PEERS / ".bin/gltf-pipeline"), *files],
        ],
        bench.output,
        rounds=9,
    )
    ratio = min(gltfpack.seconds, pipeline.seconds) / ours.seconds
    times = [milliseconds(cost) for cost in (ours, gltfpack, pipeline)]
    return [name, *times, f"{ratio:.1f} ×", memory(ours, source)]


def gltf(bench: Bench) -> None:
    print_table(
        "GLB to GLB",
        ["Input", "Meshwright", "gltfpack", "gltf-pipeline", "Against the faster", "Our memory"],
        [gltf_row(bench, name) for name in ("scan.glb", "city.glb", "creature.glb")],
    )


def fbx_row(bench: Bench, name: str, peer_name: str, peer: list[str]) -> list[str]:
    source = bench.inputs / name
    commands = [bench.ours("convert", source, bench.output), peer]
    ours, theirs = race(commands, bench.output, rounds=5)
    return [name, milliseconds(ours), peer_name, milliseconds(theirs),
            f"{theirs.seconds / ours.seconds:.1f} ×", memory(ours, source)]


def fbx(bench: Bench) -> None:
    output = str(bench.output)
    assimp = ["assimp", "export", str(bench.inputs / "scan.fbx"), output, "-fglb2", "-tri", "-jiv"]
    rows = [fbx_row(bench, "scan.fbx", "assimp", assimp)]
    fbx2gltf = PEERS / "fbx2gltf/bin/Linux/FBX2glTF"
    fbx2gltf.chmod(0o755)  # npm delivers it without the run bit
    for name in ("city.fbx", "creature.fbx"):
        peer = [str(fbx2gltf), "-b", "-i", str(bench.inputs / name), "-o", output]
        rows.append(fbx_row(bench, name, "FBX2glTF", peer))
    heads = ["Input", "Meshwright", "Peer", "Its time", "Against it", "Our memory"]
    print_table("FBX to GLB", heads, rows)


def kernels(bench: Bench) -> None:
    subprocess.run([bench.build / "bench/kernels", bench.inputs], check=True)


SECTIONS: dict[str, Callable[[Bench], None]] = {"gltf": gltf, "fbx": fbx, "kernels": kernels}


def main() -> None:
    build, inputs, *chosen = sys.argv[1:]
    if not set(chosen) <= set(SECTIONS):
        sys.exit(f"The sections are: {', '.join(SECTIONS)}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(build), Path(inputs), Path(scratch) / "out.glb")
        for name in chosen or SECTIONS:
            SECTIONS[name](bench)


main()
