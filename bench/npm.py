"""`npx meshwright` beside npm's gltfpack, which is also WebAssembly, and our native build."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import MEGABYTE, PEERS, Bench, Cost, milliseconds, print_table, race

ROOT: Path = Path(__file__).parents[1]
PROGRAM: str = "node_modules/.bin/meshwright"
MODELS: list[str] = ["scan.glb", "city.glb", "creature.glb"]


def install(bench: Bench, folder: Path) -> Path:
    """Packs the package and installs it there. Returns the tarball."""
    subprocess.run([ROOT / "scripts/package", "npm"], check=True)
    banner = subprocess.check_output([bench.build / "meshwright", "--version"], text=True)
    tarball = ROOT / f"dist/meshwright-{banner.split()[1]}.tgz"
    subprocess.run(["npm", "install", "--silent", "--offline", "--prefix", folder, tarball],
                   check=True)
    return tarball


def beside(cost: Cost, other: Cost) -> list[str]:
    return [milliseconds(cost), f"{cost.seconds / other.seconds:.2f} ×"]


def convert_row(bench: Bench, folder: str, name: str) -> list[str]:
    source, output = str(bench.inputs / name), str(bench.output)
    peer = [str(PEERS / ".bin/gltfpack"), "-noq", "-kn", "-km", "-i", source, "-o", output]
    words = [f"{folder}/{PROGRAM}", "convert", source, output, "--quiet"]
    theirs, ours = race([peer, words], bench.output, rounds=5)
    return [name, milliseconds(theirs), *beside(ours, theirs)]


def optimize_row(bench: Bench, folder: str, name: str) -> list[str]:
    source = bench.inputs / name
    words = bench.ours("optimize", source, bench.output, "--threads", 1)
    native, command = race([words, [f"{folder}/{PROGRAM}", *words[1:]]], bench.output, rounds=3)
    script = shutil.copy(ROOT / "bench/optimize_again.mjs", folder)
    again = Cost(float(subprocess.check_output(["node", script, source, bench.output])), 0)
    return [name, milliseconds(native), *beside(command, native), *beside(again, native)]


def npm(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        tarball = install(bench, Path(folder))
        print_table("The npm package", ["File", "Size"],
                    [[tarball.name, f"{tarball.stat().st_size / MEGABYTE:.2f} MB"]])
        print_table("Converting in Node", ["Input", "gltfpack", "Meshwright", "Of its time"],
                    [convert_row(bench, folder, name) for name in [*MODELS, "scan.obj"]])
        print_table("Optimising on one thread",
                    ["Input", "Native", "The command", "Of native", "A warm engine", "Of native"],
                    [optimize_row(bench, folder, name) for name in MODELS])
