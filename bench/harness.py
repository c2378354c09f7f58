"""Timing whole programs side by side, and printing tables."""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

PEERS: Path = Path(__file__).parent / "node_modules"
CORPUS: Path = Path(__file__).parents[2] / "shared/corpus"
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


def corpus_files(*tags: str, formats: str = "*") -> list[Path]:
    """The corpus files with any of these tags. There are none without a corpus."""
    return [
        index.parent / case["file"]
        for index in sorted(CORPUS.glob(f"{formats}/cases.json"))
        for case in json.loads(index.read_text())
        if set(tags) & set(case["tags"])
    ]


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


def race(commands: list[list[str]], output: Path | list[Path], rounds: int) -> list[Cost]:
    """Each command's median time and greatest memory. They take turns, so noise hits all alike."""
    outputs = output if isinstance(output, list) else [output] * len(commands)
    runs = [[run_once(*pair) for pair in zip(commands, outputs)] for _ in range(rounds)]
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
