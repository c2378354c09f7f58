"""`python -m meshwright` runs the program that was installed with the package."""

import os
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path


def find_program() -> Path:
    name = "meshwright.exe" if sys.platform == "win32" else "meshwright"
    places = [Path(file.locate()) for file in metadata.files("meshwright") or []
              if file.name == name]

    # `pip install --target` moves the program here, and does not record that.
    places.append(Path(__file__).parents[1] / "bin" / name)
    for place in places:
        if place.is_file():
            return place
    sys.exit(f"The program {name} is missing: install the meshwright package again.")


def main() -> None:
    command = [str(find_program()), *sys.argv[1:]]
    if sys.platform == "win32":
        # There, exec would not wait. The console sends Ctrl-C to the program too.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    else:
        # Python ignores these, and the program would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        os.execv(command[0], command)


if __name__ == "__main__":
    main()
