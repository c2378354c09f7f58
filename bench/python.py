"""The Python package beside the native program."""

import statistics
import subprocess
from pathlib import Path

from harness import Bench, print_table, race

ROOT: Path = Path(__file__).parents[1]
INPUTS: dict[str, list[str]] = {
    "convert": ["scan.glb", "city.glb", "scan.obj", "creature.fbx"],
    "optimize": ["creature.glb", "city.glb"],
}
ROUNDS: int = 7

# Prints the seconds that the work took, in a process that has done none before.
SCRIPT: str = """
import sys, time, meshwright
start = time.perf_counter()
with meshwright.load(sys.argv[1], map_files=sys.argv[4] == "map") as scene:
    scene.save(sys.argv[2], optimize=sys.argv[3] == "optimize")
print(time.perf_counter() - start)
"""


def install_wheel(folder: Path) -> Path:
    subprocess.run([ROOT / "scripts/package", "python"], check=True)
    install = 'source "$0/packaging/python/tools.sh" && install_package "$1" "$(wheel_of linux)"'
    subprocess.run(["bash", "-c", install, ROOT, folder], check=True)
    return folder / "bin"


def compare(bench: Bench, programs: Path, command: str, source: Path) -> list[float]:
    """The times of the native program, the wheel's program, and the calls in Python."""
    native = bench.ours(command, source, bench.output)
    rounds = []
    for _ in range(ROUNDS):
        costs = race([native, [str(programs / "meshwright"), *native[1:]]], bench.output, rounds=1)
        rounds.append([cost.seconds for cost in costs])
        for access in ("map", "read"):
            bench.output.unlink()
            rounds[-1].append(float(subprocess.check_output(
                [programs / "python", "-c", SCRIPT, source, bench.output, command, access])))
    return [statistics.median(times) for times in zip(*rounds)]


def python(bench: Bench) -> None:
    programs = install_wheel(bench.output.with_name("python"))
    rows = []
    for command in INPUTS:
        for name in INPUTS[command]:
            native, *ours = compare(bench, programs, command, bench.inputs / name)
            rows.append([f"`{command}`", name, f"{native * 1000:,.1f} ms",
                         *(f"{seconds / native:.2f} ×" for seconds in ours)])
    heads = ["Command", "Input", "Native", "The wheel's program", "Calls, mapped", "Calls"]
    print_table("Python", heads, rows)
