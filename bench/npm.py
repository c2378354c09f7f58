"""`npx meshwright` beside npm's gltfpack, which is also WebAssembly, and beside our native build."""

import subprocess
import tempfile
from pathlib import Path

from harness import MEGABYTE, PEERS, Bench, milliseconds, print_table, race

ROOT: Path = Path(__file__).parents[1]
MODELS: list[str] = ["scan.glb", "city.glb", "creature.glb"]


def install(bench: Bench, folder: Path) -> Path:
    """Packs the package and installs it there. Returns the tarball."""
    subprocess.run([ROOT / "scripts/package", "npm"], check=True)
    banner = subprocess.check_output([bench.build / "meshwright", "--version"], text=True)
    tarball = ROOT / f"dist/meshwright-{banner.split()[1]}.tgz"
    subprocess.run(["npm", "install", "--silent", "--offline", "--prefix", folder, tarball],
                   check=True)
    return tarball


def row(bench: Bench, name: str, ours: list[str], other: list[str], rounds: int) -> list[str]:
    first, second = race([ours, other], bench.output, rounds)
    return [name, milliseconds(first), milliseconds(second),
            f"{first.seconds / second.seconds:.2f} ×"]


def convert_row(bench: Bench, program: str, name: str) -> list[str]:
    source, output = str(bench.inputs / name), str(bench.output)
    peer = [str(PEERS / ".bin/gltfpack"), "-noq", "-kn", "-km", "-i", source, "-o", output]
    return row(bench, name, [program, "convert", source, output, "--quiet"], peer, rounds=5)


def optimize_row(bench: Bench, program: str, name: str) -> list[str]:
    native = bench.ours("optimize", bench.inputs / name, bench.output, "--threads", 1)
    return row(bench, name, [program, *native[1:]], native, rounds=3)


def npm(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        tarball = install(bench, Path(folder))
        program = f"{folder}/node_modules/.bin/meshwright"
        print_table("The npm package", ["File", "Size"],
                    [[tarball.name, f"{tarball.stat().st_size / MEGABYTE:.2f} MB"]])
        print_table("Converting in Node", ["Input", "Meshwright", "gltfpack", "Of its time"],
                    [convert_row(bench, program, name) for name in [*MODELS, "scan.obj"]])
        print_table("Optimising on one thread", ["Input", "In Node", "Native", "Of its time"],
                    [optimize_row(bench, program, name) for name in MODELS])
