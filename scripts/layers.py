#!/usr/bin/env python3
"""Checks the #include lines of src/ and cli/.

A folder of src/ uses only what the "May use" column of docs/architecture.md allows. The folders of
cli/ form no cycle. Only the platform layer includes headers of the operating system.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parent.parent

# Those of C11 and C++, of the compiler, of Meshwright itself, and of the packaged libraries.
PORTABLE_HEADER: re.Pattern[str] = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|math|setjmp|std\w+|string|time)\.h|\w+"
    r"|(cpuid|immintrin)\.h"
    r"|(meshwright|draco|minizip|stb|suitesparse|webp)/.+"
    r"|(expat|jerror|jpeglib|libdeflate|meshoptimizer|microhttpd|spng|tiffio|turbojpeg"
    r"|lz4|utf8proc|zstd|zstd_errors)\.h"
)


def read_table() -> dict[str, list[str]]:
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `src/(\w+)/` \|.*\|(.*)\|$", page, re.MULTILINE)
    return {folder: re.findall(r"\w+", uses) for folder, uses in rows}


def within_reach(table: dict[str, list[str]], folder: str) -> set[str]:
    return {folder}.union(*(within_reach(table, used) for used in table.get(folder, [])))


def included_folders(source: Path) -> set[str]:
    text = source.read_text(encoding="utf-8")
    return set(re.findall(r'^#include "([^/"]+)/', text, re.MULTILINE))


def find_faults(table: dict[str, list[str]], source: Path) -> list[str]:
    name = source.relative_to(ROOT)
    folder = name.parts[1]
    if folder not in table:
        return [f"{name}: the table has no row for {folder}"]
    forbidden = included_folders(source) - within_reach(table, folder)
    return [f"{name}: {folder} may not use {other}" for other in sorted(forbidden)]


def find_system_headers(source: Path) -> list[str]:
    name = source.relative_to(ROOT)
    headers = re.findall(r"^# *include <(.+)>", source.read_text(encoding="utf-8"), re.MULTILINE)
    return [
        f"{name}: only the platform layer may include <{header}>"
        for header in headers
        if "platform" not in name.parts and not PORTABLE_HEADER.fullmatch(header)
    ]


def find_program_faults(sources: list[Path]) -> list[str]:
    uses: dict[str, set[str]] = {}
    faults = []
    for source in sources:
        name = source.relative_to(ROOT)
        folder = name.parts[1]
        uses.setdefault(folder, set()).update(included_folders(source) - {folder})
        faults += [
            f"{name}: the program may not use {header}"
            for header in re.findall(r'#include "(.+/.+)"', source.read_text(encoding="utf-8"))
            if (ROOT / "src" / header).exists() and not header.startswith("base/platform/")
        ]
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        faults.append(f"cli/: these folders include each other: {', '.join(error.args[1])}")
    return faults


def main() -> None:
    table = read_table()
    library = sorted(ROOT.glob("src/*/**/*.[ch]*"))
    program = sorted(ROOT.glob("cli/**/*.[ch]"))
    faults = [fault for source in library for fault in find_faults(table, source)]
    faults += [fault for source in library + program for fault in find_system_headers(source)]
    faults += find_program_faults(program)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
