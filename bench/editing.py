"""Editing steps beside glTF-Transform's `prune`, and how their time grows with a scene's size."""

import json
import struct
from pathlib import Path

from harness import CORPUS, PEERS, Bench, milliseconds, print_table, race

STEPS: list[str] = [
    "--remove-nodes prop*1",
    "--keep-clips clip*1",
    "--remove-clips clip*1",
    "--rename node:prop1=other",
    "--cut-clip part=clip1:0.2:0.7",
    "--in-place clip*",
    "--material paint*:color=#804020",
    "--remove-attributes normals",
    "--add-model IN",
    "--add-clips IN",
    "--center",
    "--ground",
    "--height 2m",
    "--normals crease",
]


def write_props(path: Path, count: int) -> None:
    """So many triangles, each with a node, a mesh, a material and a clip of its own."""
    data = struct.pack("<26f", 0, 0, 0, 1, 0, 0, 0, 1, 0, *[0, 0, 1] * 3, 0, 1, 0, 0, 0, 1, 0, 0)
    shapes = [("VEC3", 3, 0), ("VEC3", 3, 36), ("SCALAR", 2, 72), ("VEC3", 2, 80)]
    ends = [offset for _, _, offset in shapes[1:]] + [len(data)]
    bounds: list[dict[str, list[int]]] = [
        {"min": [0, 0, 0], "max": [1, 1, 0]}, {}, {"min": [0], "max": [1]}, {}]
    attributes = {"POSITION": 0, "NORMAL": 1}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": list(range(count))}],
        "nodes": [{"name": f"prop{i}", "mesh": i, "translation": [i, 1, 0]} for i in range(count)],
        "meshes": [{"primitives": [{"attributes": attributes, "material": i}]}
                   for i in range(count)],
        "materials": [{"name": f"paint{i}"} for i in range(count)],
        "animations": [{"name": f"clip{i}", "samplers": [{"input": 2, "output": 3}],
                        "channels": [{"sampler": 0, "target": {"node": i, "path": "translation"}}]}
                       for i in range(count)],
        "accessors": [{"bufferView": i, "componentType": 5126, "type": kind, "count": length,
                       **bounds[i]} for i, (kind, length, _) in enumerate(shapes)],
        "bufferViews": [{"buffer": 0, "byteOffset": offset, "byteLength": end - offset}
                        for (_, _, offset), end in zip(shapes, ends)],
        "buffers": [{"uri": "props.bin", "byteLength": len(data)}],
    }
    path.with_name("props.bin").write_bytes(data)
    path.write_text(json.dumps(document))


def growth(bench: Bench) -> None:
    sources = [bench.output.with_name(f"props{count}.gltf") for count in (5_000, 50_000)]
    for source, count in zip(sources, (5_000, 50_000)):
        write_props(source, count)
    rows = []
    for step in ["", *STEPS]:
        commands = [bench.ours("convert", source, bench.output,
                               *(source if word == "IN" else word for word in step.split()))
                    for source in sources]
        small, large = race(commands, bench.output, rounds=3)
        rows.append([f"`{step}`" if step else "no step", milliseconds(small), milliseconds(large),
                     f"{large.seconds / small.seconds:.1f} ×"])
    print_table("Editing: growth", ["Step", "5,000 nodes and clips", "50,000", "Growth"], rows)


def beside_prune(bench: Bench) -> None:
    edits = {
        CORPUS / "gltf/kaykit/Knight.glb":
            "--keep-clips Idle,Running_? --remove-nodes *Shield --height 1.8m --center --ground",
        bench.inputs / "city.glb":
            "--remove-nodes thing*7 --material *:roughness=0.5 --center --ground",
    }
    rows = []
    for source, steps in edits.items():
        if not source.exists():
            continue
        peer = [str(PEERS / ".bin/gltf-transform"), "prune", str(source), str(bench.output)]
        ours, theirs = race([bench.ours("convert", source, bench.output, *steps.split()), peer],
                            bench.output, rounds=5)
        rows.append([source.name, f"`{steps}`", milliseconds(ours), milliseconds(theirs),
                     f"{theirs.seconds / ours.seconds:.0f} ×"])
    print_table("Editing", ["Input", "Our edit", "Meshwright", "`prune`", "Against it"], rows)


def editing(bench: Bench) -> None:
    beside_prune(bench)
    growth(bench)
