"""Reading each format."""

import gzip
import itertools
import json
import math
import subprocess
from pathlib import Path

from harness import PEERS, Bench, memory, milliseconds, print_table, race

PEER_HEADS: list[str] = ["Input", "Meshwright", "Peer", "Its time", "Against it", "Our memory"]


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


def peer_row(bench: Bench, name: str, peer_name: str, peer: list[str]) -> list[str]:
    source = bench.inputs / name
    commands = [bench.ours("convert", source, bench.output), peer]
    ours, theirs = race(commands, bench.output, rounds=5)
    return [name, milliseconds(ours), peer_name, milliseconds(theirs),
            f"{theirs.seconds / ours.seconds:.1f} ×", memory(ours, source)]


def fbx(bench: Bench) -> None:
    output = str(bench.output)
    assimp = ["assimp", "export", str(bench.inputs / "scan.fbx"), output, "-fglb2", "-tri", "-jiv"]
    rows = [peer_row(bench, "scan.fbx", "assimp", assimp)]
    fbx2gltf = PEERS / "fbx2gltf/bin/Linux/FBX2glTF"
    fbx2gltf.chmod(0o755)  # npm delivers it without the run bit
    for name in ("city.fbx", "creature.fbx"):
        peer = [str(fbx2gltf), "-b", "-i", str(bench.inputs / name), "-o", output]
        rows.append(peer_row(bench, name, "FBX2glTF", peer))
    print_table("FBX to GLB", PEER_HEADS, rows)


def obj(bench: Bench) -> None:
    peer = ["gltfpack", "-noq", "-i", str(bench.inputs / "scan.obj"), "-o", str(bench.output)]
    print_table("OBJ to GLB", PEER_HEADS, [peer_row(bench, "scan.obj", "gltfpack", peer)])


def write_ball(path: Path, side: int) -> None:
    """A ball of side × side quads, with the six decimals that exporters write."""
    lines = []
    for row, column in itertools.product(range(side + 1), repeat=2):
        u, v = column / side, row / side
        ring = math.sin(math.pi * v)
        turn = math.tau * u
        point = (ring * math.sin(turn), -math.cos(math.pi * v), ring * math.cos(turn))
        xyz = " ".join(f"{value:.6f}" for value in point)
        lines += [f"v {xyz}", f"vn {xyz}", f"vt {u:.6f} {v:.6f}"]
    for row, column in itertools.product(range(side), repeat=2):
        first = row * (side + 1) + column + 1
        corners = (first, first + 1, first + side + 2, first + side + 1)
        lines.append("f " + " ".join(f"{k}/{k}/{k}" for k in corners))
    path.write_text("\n".join(lines))


def gbo_row(path: Path, seconds: float) -> list[str]:
    data = path.read_bytes()
    return [path.suffix, f"{len(data):,}", f"{len(gzip.compress(data)):,}",
            f"{seconds * 1000:.2f} ms"]


def gbo(bench: Bench) -> None:
    """The same mesh in both formats, loaded as a web page would."""
    paths = [bench.output.with_suffix(ending) for ending in (".obj", ".gbo")]
    write_ball(paths[0], side=100)
    subprocess.run(bench.ours("convert", *paths), check=True)
    script = Path(__file__).parent / "load_gbo.mjs"
    seconds = json.loads(subprocess.check_output(["node", script, *paths]))
    print_table("GBO beside OBJ", ["Format", "Bytes", "Gzipped", "Load in JavaScript"],
                [gbo_row(path, time) for path, time in zip(paths, seconds)])
