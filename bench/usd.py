"""Reading USD, beside OpenUSD's own rewriting of the same file."""

import os
import subprocess
from pathlib import Path

from harness import MEGABYTE, Bench, Cost, milliseconds, print_table, race

ENDINGS: tuple[str, str] = (".usdc", ".usda")
# There is no corners.usda, since usdcat takes nearly 4 GB to rewrite it.
INPUTS: tuple[str, ...] = ("scan.usdc", "scan.usda", "corners.usdc", "city.usdc", "city.usda")


def megabytes(cost: Cost) -> str:
    return f"{cost.peak_bytes / MEGABYTE:.0f} MB"


def peer_row(bench: Bench, tools: Path, name: str) -> list[str]:
    source = bench.inputs / name
    flat = bench.output.with_suffix(source.suffix)
    usdcat = [str(tools / "usdcat"), "--flatten", str(source), "-o", str(flat)]
    ours, theirs = race([bench.ours("convert", source, bench.output), usdcat],
                        [bench.output, flat], rounds=9 if source.suffix == ".usdc" else 3)
    return [name, f"{source.stat().st_size / MEGABYTE:.0f} MB", milliseconds(ours),
            milliseconds(theirs), f"{theirs.seconds / ours.seconds:.1f} ×", megabytes(ours),
            megabytes(theirs)]


def growth_row(bench: Bench, ending: str) -> list[str]:
    commands = [bench.ours("convert", bench.inputs / (name + ending), bench.output)
                for name in ("prims", "prims10")]
    small, large = race(commands, bench.output, rounds=5)
    return [ending, milliseconds(small), milliseconds(large),
            f"{large.seconds / small.seconds:.1f} ×", megabytes(small), megabytes(large)]


def usd(bench: Bench) -> None:
    tools = Path(os.environ["OPENUSD"]) / "bin"
    if not (bench.inputs / "corners.usdc").exists():
        script = Path(__file__).parent / "usd_inputs.py"
        subprocess.run([tools / "python", script, bench.inputs], check=True)
    print_table(
        "USD to GLB",
        ["Input", "Size", "Meshwright", "usdcat", "Against it", "Our memory", "Its memory"],
        [peer_row(bench, tools, name) for name in INPUTS],
    )
    print_table(
        "USD at ten times the prims",
        ["Form", "12,000 prims", "120,000", "Growth", "Memory", "At 120,000"],
        [growth_row(bench, ending) for ending in ENDINGS],
    )
