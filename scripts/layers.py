#!/usr/bin/env python3
"""Checks the #include lines of src/ against the "May use" column of docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parent.parent


def read_table() -> dict[str, list[str]]:
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `src/(\w+)/` \|.*\|(.*)\|$", page, re.MULTILINE)
    return {folder: re.findall(r"\w+", uses) for folder, uses in rows}


def within_reach(table: dict[str, list[str]], folder: str) -> set[str]:
    return {folder}.union(*(within_reach(table, used) for used in table.get(folder, [])))


def find_faults(table: dict[str, list[str]], source: Path) -> list[str]:
    name = source.relative_to(ROOT)
    folder = name.parts[1]
    if folder not in table:
        return [f"{name}: the table has no row for {folder}"]
    used = re.findall(r'^#include "([^/"]+)/', source.read_text(encoding="utf-8"), re.MULTILINE)
    forbidden = set(used) - within_reach(table, folder)
    return [f"{name}: {folder} may not use {other}" for other in sorted(forbidden)]


def main() -> None:
    table = read_table()
    sources = sorted(ROOT.glob("src/*/**/*.[ch]*"))
    faults = [fault for source in sources for fault in find_faults(table, source)]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
