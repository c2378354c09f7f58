"""`optimize` beside npm's gltfpack and gltf-pipeline: the size of the download, and the time."""

import gzip
import json
import re
import statistics
import struct
import subprocess
from pathlib import Path
from typing import Optional

from harness import CORPUS, MEGABYTE, PEERS, Bench, corpus_files, milliseconds, print_table, race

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
    outcome = json.loads(report.read_text())
    codec = outcome["compression"]
    totals = {each["name"]: each["total_bytes"] for each in outcome["downloads"]}
    best = min(totals[name] for name in ("quantize", "meshopt", "draco") if name in totals)
    share = ours / min(peers)
    return [source.name, *(f"{size:,}" for size in [*peers, ours]), codec,
            f"{totals[codec] / best:.3f}", f"{share:.3f}"], share


def size_table(bench: Bench, title: str, sources: list[Path]) -> None:
    if not sources:
        return
    rows, shares = zip(*(size_row(bench, source) for source in sources))
    summary = [[name, *[""] * 5, f"{value:.3f}"] for name, value in
               [("Geometric mean", statistics.geometric_mean(shares)), ("Worst", max(shares))]]
    heads = ["Input", "gltfpack", "gltf-pipeline", "Meshwright", "Codec", "Of our best",
             "Share of the better"]
    print_table(title, heads, [*rows, *summary])


def as_typed(bench: Bench, source: Path, *options: str) -> list[str]:
    """With the summary that it prints, since that is part of the work."""
    return [word for word in bench.ours("optimize", source, bench.output, *options)
            if word != "--quiet"]


def speed_row(bench: Bench, source: Path, options: list[str], peer: list[str]) -> list[str]:
    ours, theirs = race([as_typed(bench, source, *options), peer], bench.output, rounds=3)
    return [" ".join([source.name, *options]), Path(peer[0]).name, milliseconds(ours),
            milliseconds(theirs), f"{theirs.seconds / ours.seconds:.2f} ×",
            f"{ours.peak_bytes / MEGABYTE:.0f} MB", f"{ours.peak_bytes / theirs.peak_bytes:.2f} ×"]


def speed(bench: Bench) -> None:
    names = ["city.glb", "creature.glb", "cubes.glb", "clips200.glb", "cloud.glb"]
    sources = [CORPUS / "gltf/kaykit/Knight.glb", *(bench.inputs / name for name in names)]
    rows = [speed_row(bench, source, [], gltfpack("gltfpack", source, bench.output))
            for source in sources if source.exists()]
    scan = bench.inputs / "scan.glb"
    rows.append(speed_row(bench, scan, ["--compress", "meshopt"],
                          gltfpack("gltfpack", scan, bench.output)))
    rows.append(speed_row(bench, scan, [], gltf_pipeline(scan, bench.output)))
    heads = ["Input", "Peer", "Meshwright", "The peer", "Our speed", "Our memory", "Of the peer's"]
    print_table("Optimising: time and memory", heads, rows)


def growth(bench: Bench) -> None:
    pairs = {"clips": ("clips20.glb", "clips200.glb"), "keys": ("clips20.glb", "keys10.glb"),
             "bones": ("clips20.glb", "bones10.glb"), "nodes": ("cubes.glb", "cubes10.glb")}
    rows = []
    for kind, names in pairs.items():
        small, large = race([as_typed(bench, bench.inputs / name) for name in names], bench.output,
                            rounds=3)
        rows.append([kind, milliseconds(small), milliseconds(large),
                     f"{large.seconds / small.seconds:.1f} ×"])
    print_table("Optimising: growth", ["Ten times the", "Before", "After", "Growth"], rows)


def optimize_speed(bench: Bench) -> None:
    speed(bench)
    growth(bench)


def corpus_models() -> list[Path]:
    """Each model once: some are there in several formats and encodings."""
    models: dict[str, Path] = {}
    for path in sorted(corpus_files("character", "dense"),
                       key=lambda path: (len(path.stem), path.suffix != ".glb")):
        name = re.sub("-(draco|meshopt|quantized)$|_", "", path.stem.lower())
        models.setdefault(name, path)
    return [*sorted(models.values()), *sorted(CORPUS.glob("characters/*.glb"))]


def optimize(bench: Bench) -> None:
    size_table(bench, "Optimising: bytes to download", corpus_models())
    size_table(bench, "Optimising other models: bytes to download",
               [bench.inputs / name for name in ("creature.glb", "city.glb", "scan.glb")])
