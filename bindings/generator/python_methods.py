"""Writes the Python package's methods and their option types."""

from __future__ import annotations

import json
import keyword
import textwrap

from step_table import Method, Parameter, ValueType, describe, pascal_case, summarize

SCALARS = {
    "switch": "bool",
    "number": "float",
    "integer": "int",
    "text": "str",
    "file": "FileSource",
    "path": "StrPath",
}
RESULTS = {"input": "Scene", "step": "Report", "output": "Output", "description": "Description"}

# These are also functions of the package, which take their options as a whole.
FUNCTIONS = {"load", "check"}

HEAD = """\
# Generated from the step table by bindings/generator/generate.py. Do not edit.
from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from ._types import Description, FileSource, Output, Progress, Report, StrPath

"""

CLASS_HEAD = '''\
class SceneSteps(ABC):
    """A method for each step and each output of the step table."""

    @abstractmethod
    def _run_step(self, name: str, options: dict[str, object], progress: Progress | None) -> Report:
        ...

    @abstractmethod
    def _run_output(
        self, name: str, path: StrPath | None, options: dict[str, object], progress: Progress | None
    ) -> Output:
        ...

    @abstractmethod
    def _run_description(
        self, name: str, options: dict[str, object], progress: Progress | None
    ) -> Description:
        ...
'''


def spell(name: str) -> str:
    return name.replace("-", "_") + ("_" if keyword.iskeyword(name) else "")


def type_of(value: ValueType) -> str:
    members = [f"Literal{json.dumps(value.words)}"] if value.words else []
    members += [SCALARS[scalar] for scalar in value.scalars]
    if value.items is not None:
        members.append(f"Sequence[{type_of(value.items)}]")
    if value.mapped is not None:
        members.append(f"Mapping[str, {SCALARS[value.mapped]}]")
    return " | ".join(members)


def declare(parameter: Parameter) -> str:
    optional = "" if parameter.required else " | None = None"
    return f"{spell(parameter.name)}: {type_of(parameter.type)}{optional}"


def parameter_list(method: Method) -> list[str]:
    first = {"output": ["path: StrPath | None = None"], "input": ["source"]}.get(method.kind, [])
    return [
        *first,
        *map(declare, method.positional),
        "*",
        *map(declare, method.options),
        "progress: Progress | None = None",
    ]


def docstring(method: Method) -> list[str]:
    lines = textwrap.wrap(summarize(method, spell), 88)
    if method.parameters:
        lines += ["", "Args:"]
    for parameter in method.parameters:
        text = f"{spell(parameter.name)}: {describe(parameter, spell)}"
        lines += textwrap.wrap(text, 88, initial_indent=" " * 4, subsequent_indent=" " * 8)
    lines = [line.replace("\\", "\\\\").replace('"""', "'''") for line in lines]
    return ['"""' + lines[0], *lines[1:], '"""']


def indent(lines: list[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def definition(method: Method) -> str:
    path = "path, " if method.kind == "output" else ""
    values = [f'"{spell(each.name)}": {spell(each.name)},' for each in method.parameters]
    body = [
        *docstring(method),
        "options: dict[str, object] = {",
        *indent(values),
        "}",
        f'return self._run_{method.kind}("{method.name}", {path}options, progress)',
    ]
    lines = [
        f"def {spell(method.name)}(",
        *indent([f"{parameter}," for parameter in ["self", *parameter_list(method)]]),
        f") -> {RESULTS[method.kind]}:",
        *indent(body),
    ]
    return "\n".join(indent(lines)) + "\n"


def typed_dict(method: Method) -> str:
    fields = []
    for option in method.options:
        fields.append(f"{spell(option.name)}: {type_of(option.type)} | None")
        fields.append(json.dumps(describe(option, spell)))
    head = f"class {pascal_case(method.name)}Options(TypedDict, total=False):"
    return "\n".join([head, *indent(fields)]) + "\n\n"


def generate(methods: list[Method]) -> str:
    dicts = [typed_dict(method) for method in methods if method.name in FUNCTIONS]
    definitions = [definition(method) for method in methods if method.kind != "input"]
    return "\n".join([HEAD, *dicts, CLASS_HEAD, *definitions])
