"""`optimize` beside npm's gltfpack and gltf-pipeline: the size of the download, and the time."""

import gzip
import json
import statistics
import struct
import subprocess
from pathlib import Path
from typing import Optional

from harness import PEERS, Bench, corpus_files, memory, milliseconds, print_table, race

DECODER_BYTES: dict[str, int] = {
    "KHR_draco_mesh_compression": 75_000,
    "EXT_meshopt_compression": 7_700,
    "KHR_meshopt_compression": 7_700,
}


def download(glb: Path) -> int:
    """The gzipped file, and the decoders that it asks for."""
    data = glb.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    used = json.loads(data[20 : 20 + length]).get("extensionsUsed", [])
    return len(gzip.compress(data, 6)) + sum(DECODER_BYTES.get(name, 0) for name in used)


def gltfpack(program: object, source: Path, output: Path) -> list[str]:
    return [str(program), "-cc", "-kn", "-km", "-i", str(source), "-o", str(output)]


def gltf_pipeline(source: Path, output: Path) -> list[str]:
    return [str(PEERS / ".bin/gltf-pipeline"), "-d", "-i", str(source), "-o", str(output)]


def try_download(command: list[str], output: Path) -> Optional[int]:
    output.unlink(missing_ok=True)
    done = subprocess.run(command, capture_output=True, check=False)
    return download(output) if done.returncode == 0 and output.exists() else None


def peer_downloads(bench: Bench, source: Path) -> list[int]:
    """Neither reads all files, so each also gets our plain GLB, and its best result counts."""
    output = bench.output
    plain = output.with_name("plain.glb")
    subprocess.run(bench.ours("convert", source, plain), check=True)
    inputs = [plain, source] if source.suffix in (".glb", ".gltf") else [plain]
    commands = [
        [gltfpack(PEERS / ".bin/gltfpack", path, output) for path in inputs],
        [gltf_pipeline(path, output) for path in inputs],
    ]
    return [min(filter(None, (try_download(each, output) for each in peer))) for peer in commands]


def size_row(bench: Bench, source: Path) -> tuple[list[str], float]:
    peers = peer_downloads(bench, source)
    report = bench.output.with_name("report.json")
    # gltfpack drops unused attributes unasked.
    options = ["--remove-attributes", "unused", "--report", str(report)]
    subprocess.run(bench.ours("optimize", source, bench.output, *options), check=True)
    ours = download(bench.output)
    codec = json.loads(report.read_text())["compression"]
    share = ours / min(peers)
    return [source.name, *(f"{size:,}" for size in [*peers, ours]), codec, f"{share:.3f}"], share


def size_table(bench: Bench, title: str, sources: list[Path]) -> None:
    if not sources:
        return
    rows, shares = zip(*(size_row(bench, source) for source in sources))
    summary = [[name, "", "", "", "", f"{value:.3f}"] for name, value in
               [("Geometric mean", statistics.geometric_mean(shares)), ("Worst", max(shares))]]
    heads = ["Input", "gltfpack", "gltf-pipeline", "Meshwright", "Codec", "Share of the better"]
    print_table(title, heads, [*rows, *summary])


def speed(bench: Bench) -> None:
    source = bench.inputs / "scan.glb"
    command = bench.ours("optimize", source, bench.output, "--compress", "meshopt")
    commands = [[word for word in command if word != "--quiet"],
                gltfpack("gltfpack", source, bench.output),
                gltfpack(PEERS / ".bin/gltfpack", source, bench.output)]
    ours, *peers = race(commands, bench.output, rounds=5)
    best = min(peer.seconds for peer in peers)
    row = [source.name, *map(milliseconds, [ours, *peers]), f"{best / ours.seconds:.2f} ×",
           memory(ours, source)]
    heads = ["Input", "Meshwright", "Debian's gltfpack", "npm's", "Against the faster",
             "Our memory"]
    print_table("Optimising with meshopt, errors measured: time", heads, [row])


def optimize(bench: Bench) -> None:
    size_table(bench, "Optimising: bytes to download", corpus_files("character", "dense"))
    size_table(bench, "Optimising other models: bytes to download",
               [bench.inputs / name for name in ("creature.glb", "city.glb", "scan.glb")])
    speed(bench)
