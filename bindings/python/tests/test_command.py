"""The command, and the examples of the manual."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import meshwright

from .models import RECTANGLE_FBX, terrain

HERE = Path(__file__).parents[1]
COMMANDS = [[str(Path(sysconfig.get_path("scripts")) / "meshwright")],
            [sys.executable, "-m", "meshwright"]]


@pytest.mark.parametrize("command", COMMANDS)
def test_the_command_writes_what_the_package_does(tmp_path: Path, command: list[str]) -> None:
    source, target = tmp_path / "modèle 模型.fbx", tmp_path / "out.glb"
    source.write_bytes(RECTANGLE_FBX)
    subprocess.run([*command, "optimize", source, target], check=True)
    assert target.read_bytes() == meshwright.load(source).save(optimize=True).data


@pytest.mark.parametrize("command", COMMANDS)
def test_the_command_has_its_exit_codes(command: list[str]) -> None:
    version = subprocess.check_output([*command, "--version"], text=True)
    assert version == f"meshwright {meshwright.__version__}\n"
    assert subprocess.call([*command, "info", "absent.glb"]) == 1
    assert subprocess.call([*command, "no-such-thing"]) == 2


def test_the_manual_runs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "panel.fbx").write_bytes(RECTANGLE_FBX)
    terrain(20).save(tmp_path / "scan.glb")
    shutil.copy(HERE / "examples/arm.gltf", tmp_path)
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (HERE / "python.md").read_text("utf-8"), re.S)
    assert examples
    Path("examples.py").write_text("\n".join(examples), "utf-8")
    subprocess.run([sys.executable, "examples.py"], check=True)
    subprocess.run([sys.executable, "-m", "mypy", "--strict", "examples.py"], check=True)
