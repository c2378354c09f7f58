"""Pyramids of boxes beside Bullet and Jolt, and a heap of hulls and ragdolls beside Jolt."""

import json
import math
import statistics
import subprocess
from dataclasses import dataclass

from harness import MEGABYTE, Bench, print_table, run_once
from simulate_scenes import Scene, heap, pyramid, ragdolls

SECONDS = 5


@dataclass
class PeerRun:
    seconds: float  # of its steps alone
    last_body: list[float]


def run_peer(bench: Bench, name: str, scene: Scene) -> PeerRun:
    """Bullet takes only the boxes' centres."""
    lines = scene.lines if name == "jolt" else [line.split(" ", 2)[2] for line in scene.lines[1:]]
    printed = subprocess.check_output([str(bench.build / "bench" / name), str(60 * SECONDS)],
                                      input="\n".join(lines), text=True)
    seconds, *place = map(float, printed.split())
    return PeerRun(seconds, place)


def our_command(bench: Bench, scene: Scene) -> list[str]:
    model = bench.output.with_name("scene.gltf")
    bodies = bench.output.with_name("bodies.json")
    model.write_text(scene.text())
    rules = {"bodies": scene.rules} if scene.rules else {}
    bodies.write_text(json.dumps({"sleep": False, "ground": {"height": 0}, **rules}))
    return bench.ours("simulate", model, bench.output, "--bodies", bodies, "--to", SECONDS,
                      "--threads", 2, *scene.flags)


def top_at_the_end(bench: Bench, command: list[str]) -> list[float]:
    """With --rest, since a clip's keys have a tolerance."""
    rested = bench.output.with_name("rested.gltf")
    subprocess.run([str(rested) if word == str(bench.output) else word for word in command]
                   + ["--rest"], check=True)
    place: list[float] = json.loads(rested.read_text())["nodes"][-1]["translation"]
    return place


def rows(bench: Bench, scene: Scene, rounds: int, is_pyramid: bool) -> list[list[str]]:
    command = our_command(bench, scene)
    peers = ["bullet", "jolt"] if is_pyramid else ["jolt"]
    runs = [(run_once(command, bench.output), [run_peer(bench, peer, scene) for peer in peers])
            for _ in range(rounds)]
    ours = statistics.median(cost.seconds for cost, _ in runs)

    def moved(end: list[float]) -> str:
        start = scene.gltf["nodes"][-1]["translation"]
        return f"{math.dist(start, end) * 1000:,.2f} mm"

    table = [[scene.name, "Meshwright", f"{ours:.2f} s", "",
              moved(top_at_the_end(bench, command)) if is_pyramid else "",
              f"{runs[0][0].peak_bytes / MEGABYTE:.0f} MB"]]
    for i, peer in enumerate(peers):
        theirs = statistics.median(results[i].seconds for _, results in runs)
        table.append(["", f"{peer.capitalize()}'s steps", f"{theirs:.2f} s",
                      f"{theirs / ours:.2f} ×",
                      moved(runs[0][1][i].last_body) if is_pyramid else "", ""])
    return table


def simulate(bench: Bench) -> None:
    heads = ["Scene", "Program", "Time", "Against ours", "The top moves", "Memory"]
    print_table(f"Simulating for {SECONDS} s", heads, [
        *rows(bench, pyramid(15), 5, True), *rows(bench, pyramid(33), 1, True),
        *rows(bench, heap(), 3, False), *rows(bench, ragdolls(), 3, False)])
