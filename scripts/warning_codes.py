#!/usr/bin/env python3
"""Checks that src/ and docs/commands.md use exactly the warning codes of src/base/warnings.c."""

import re
import sys
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parent.parent
TABLE: str = "src/base/warnings.c"
FINDINGS: str = "src/check/"  # its codes are those of docs/check.md, and not warnings
DOCS: str = "docs/commands.md"


def read(name: str) -> str:
    return (ROOT / name).read_text(encoding="utf-8")


def find_warning_functions(text: str) -> dict[str, int]:
    """The functions that take a `code`, with that parameter's position."""
    found = re.findall(r"(\w+)\(([^()]*)const char \*code[,)]", text)
    return {name: before.count(",") for name, before in found}


def argument_at(text: str, start: int, position: int) -> str:
    """One argument of the call whose list begins at `start`."""
    depth = 0
    for token in re.compile(r'"(?:\\.|[^"\\])*"|[(),]').finditer(text, start):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth < 0 or (depth == 0 and token[0] == ","):
            if position == 0 or depth < 0:
                return text[start : token.start()].strip()
            position, start = position - 1, token.end()
    return ""


def find_used_codes(faults: list[str]) -> dict[str, str]:
    """Each code that a call passes, with one of the files that do."""
    names = [path.relative_to(ROOT).as_posix() for path in sorted(ROOT.glob("src/**/*.[ch]"))]
    sources = {name: read(name) for name in names if not name.startswith((TABLE, FINDINGS))}
    shared = find_warning_functions("".join(sources[n] for n in sources if n.endswith(".h")))
    used = {}
    for name, text in sources.items():
        functions = shared | find_warning_functions(text)
        for call in re.finditer(rf"\b({'|'.join(functions)})\(", text):
            argument = argument_at(text, call.end(), functions[call[1]])
            codes = re.findall(r'"([^"]*)"', argument)
            used.update({code: name for code in codes})
            if not codes and argument not in ("code", "const char *code"):
                faults.append(f"{name}: the code in {call[1]} must be a literal, not {argument}")
    return used


def find_documented_codes() -> list[str]:
    table = read(DOCS).split("| Code | What happened |")[1].split("\n\n")[0]
    cells = re.findall(r"^\| (.*?) \|", table, re.MULTILINE)
    return re.findall(r"`(.*?)`", "".join(cells))


def main() -> None:
    faults: list[str] = []
    rows = re.findall(r'^    \{"(.*?)",', read(TABLE), re.MULTILINE)
    used = find_used_codes(faults)
    documented = find_documented_codes()
    faults += [f"{used[code]}: {code} has no row in {TABLE}" for code in used if code not in rows]
    faults += [f"{TABLE}: nothing gives the warning {code}" for code in rows if code not in used]
    faults += [f"{DOCS}: {code} is not listed" for code in rows if code not in documented]
    faults += [f"{DOCS}: {code} has no row in {TABLE}" for code in documented if code not in rows]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
