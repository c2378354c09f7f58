"""Drawing a model, beside the time that Debian's gltfpack takes only to rewrite it."""

from harness import Bench, memory, milliseconds, print_table, race


def row(bench: Bench, name: str) -> list[str]:
    source = bench.inputs / name
    picture = bench.output.with_suffix(".png")
    ours = bench.ours("render", source, picture, "--size", "1024x1024")
    theirs = ["gltfpack", "-noq", "-i", str(source), "-o", str(bench.output)]
    drawn, rewritten = race([ours, theirs], [picture, bench.output], rounds=7)
    return [name, milliseconds(drawn), milliseconds(rewritten),
            f"{rewritten.seconds / drawn.seconds:.1f} ×", memory(drawn, source)]


def render(bench: Bench) -> None:
    heads = ["Input", "Meshwright draws", "gltfpack rewrites", "Against it", "Our memory"]
    rows = [row(bench, name) for name in ("scan.glb", "city.glb", "creature.glb")]
    print_table("Rendering at 1024 × 1024", heads, rows)
