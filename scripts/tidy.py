#!/usr/bin/env python3
"""Runs clang-tidy. Usage: scripts/tidy.py BUILD_FOLDER FILE...

It takes minutes on the whole project, so a file that has passed is noted in the user's cache, by
the hash of its flags and of all that it includes, and is skipped until one of those changes.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parent.parent
PASSED: Path = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "meshwright-lint"


def read_commands(build: Path) -> dict[Path, list[str]]:
    """Each source's compiler and flags. CMake ends a command with `-o OBJECT -c SOURCE`."""
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    return {Path(entry["file"]): shlex.split(entry["command"])[:-4] for entry in entries}


def note_of(source: Path, command: list[str], settings: bytes) -> Path:
    digest = hashlib.sha256(settings + shlex.join(command).replace(str(ROOT), "").encode())
    rule = subprocess.check_output([*command, "-MM", str(source)], text=True)
    for name in shlex.split(rule.replace("\\\n", ""))[1:]:
        digest.update(Path(name).read_bytes())
    return PASSED / digest.hexdigest()


def main() -> None:
    build, *sources = (Path(name).resolve() for name in sys.argv[1:])
    commands = read_commands(build)
    settings = subprocess.check_output(["clang-tidy", "--version"])
    settings += (ROOT / ".clang-tidy").read_bytes()
    PASSED.mkdir(parents=True, exist_ok=True)

    def passes(source: Path) -> bool:
        note = note_of(source, commands[source], settings) if source in commands else None
        if note is not None and note.exists():
            return True
        run = subprocess.run(["clang-tidy", "--quiet", "-p", build, source], capture_output=True)
        if run.returncode != 0:
            sys.stderr.buffer.write(run.stdout + run.stderr)
        elif note is not None:
            note.touch()
        return run.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sys.exit(0 if all(list(pool.map(passes, sources))) else 1)


if __name__ == "__main__":
    main()
