"""Writes a step's page of docs/reference/."""

from __future__ import annotations

import python_methods
import typescript_methods
from step_table import Method, Parameter, ValueType, describe, summarize

SCALARS = {
    "switch": "true or false",
    "number": "a number",
    "integer": "a whole number",
    "text": "text",
    "file": "a [file](README.md#values)",
    "path": "a path",
}


def values_of(value: ValueType) -> str:
    members = [f'`"{word}"`' for word in value.words] + [SCALARS[s] for s in value.scalars]
    if value.items is not None:
        is_alike = (value.items.scalars, value.items.words) == (value.scalars, value.words)
        members.append("a list of them" if is_alike else f"a list, each {values_of(value.items)}")
    if value.mapped is not None:
        members.append(f"a map of names to {'numbers' if value.mapped == 'number' else 'text'}")
    return ", ".join(members)


def table_row(parameter: Parameter) -> str:
    cells = [
        f"`{typescript_methods.spell(parameter.name)}`",
        f"`{python_methods.spell(parameter.name)}`",
        values_of(parameter.type),
        describe(parameter, str).replace("|", "\\|"),
    ]
    return f"| {' | '.join(cells)} |"


def python_call(method: Method) -> str:
    first = {"output": ["path=None"], "input": ["source"]}.get(method.kind, [])
    values = [
        python_methods.spell(value.name) + ("" if value.required else "=None")
        for value in method.positional
    ]
    arguments = ", ".join(first + values + (["**options"] if method.options else []))
    result = python_methods.RESULTS[method.kind]
    return f"{python_methods.spell(method.name)}({arguments}) -> {result}"


def generate(method: Method) -> str:
    owner = "" if method.kind == "input" else "scene."
    lines = [
        "<!-- Generated from the step table. Do not edit. -->",
        f"# {method.name}",
        "",
        summarize(method, str),
        "",
        f"- TypeScript: `{owner}{typescript_methods.signature(method)}`",
        f"- Python: `{owner}{python_call(method)}`",
    ]
    if method.flag is not None:
        lines.append(f"- Command: `{method.flag}`")
    if method.parameters:
        lines += ["", "| TypeScript | Python | Takes | Meaning |", "|---|---|---|---|"]
        lines += map(table_row, method.parameters)
    if method.report:
        keys = ", ".join(f"`{key}`" for key in method.report)
        lines += ["", f"Its [report](../commands.md#the-report) may have {keys}."]
    return "\n".join(lines) + "\n"
