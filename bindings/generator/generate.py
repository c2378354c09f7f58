#!/usr/bin/env python3
"""Makes the bindings' methods and the reference pages from the step table.

  generate.py typescript|python FILE    writes a package's methods, from bindings/table/
  generate.py update PROGRAM            rewrites bindings/table/ and docs/reference/
  generate.py check PROGRAM             fails if those are out of date

PROGRAM is meshwright_table, which prints the library's table.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

import python_methods
import reference_pages
import typescript_methods
from step_table import TABLE_FOLDER, format_row, read_committed, read_method

ROOT: Path = TABLE_FOLDER.parent.parent
PAGES_FOLDER: Path = ROOT / "docs" / "reference"
LANGUAGES = {"typescript": typescript_methods.generate, "python": python_methods.generate}


def write(path: Path, text: str) -> None:
    """Leaves a file that is right alone, so that builds do not run again."""
    if read(path) != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def read(path: Path) -> str | None:
    return path.read_text(encoding="utf-8") if path.exists() else None


def changes(program: str) -> dict[Path, str | None]:
    """The committed files that are out of date, with their text, or None for those to remove."""
    files = [*TABLE_FOLDER.glob("*.json"), *PAGES_FOLDER.glob("*.md")]
    wanted: dict[Path, str | None] = {file: None for file in files if file.name != "README.md"}
    for row in json.loads(subprocess.check_output([program])):
        wanted[TABLE_FOLDER / f"{row['name']}.json"] = format_row(row)
        wanted[PAGES_FOLDER / f"{row['name']}.md"] = reference_pages.generate(read_method(row))
    return {path: text for path, text in sorted(wanted.items()) if read(path) != text}


def update(program: str) -> None:
    for path, text in changes(program).items():
        if text is None:
            path.unlink()
        else:
            write(path, text)


def check(program: str) -> None:
    stale = "".join(f"  {path.relative_to(ROOT)}\n" for path in changes(program))
    if stale:
        sys.exit(
            f"These do not match the step table:\n{stale}"
            f"Run: cmake --build {Path(program).parent} --target update_bindings"
        )


def main() -> None:
    action, operand = sys.argv[1:] if len(sys.argv) == 3 else ("", "")
    if action in LANGUAGES:
        write(Path(operand), LANGUAGES[action](read_committed()))
    elif action == "update":
        update(operand)
    elif action == "check":
        check(operand)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
