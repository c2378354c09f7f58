"""Writes the npm package's methods and their option types."""

from __future__ import annotations

import json

from step_table import Method, Parameter, ValueType, describe, pascal_case, summarize

SCALARS = {
    "switch": "boolean",
    "number": "number",
    "integer": "number",
    "text": "string",
    "file": "FileSource",
    "path": "Path",
}
RESULTS = {"input": "Scene", "step": "Report", "output": "Output", "description": "Description"}

HEAD = """\
// Generated from the step table by bindings/generator/generate.py. Do not edit.
import type { CallOptions, Description, FileSource, Output, Path, Report } from "../types.js";

function isOptions(value: unknown): value is CallOptions {
  const isObject = typeof value === "object" && value !== null;
  return isObject && !Array.isArray(value) && !(value instanceof URL);
}

function merge(options: CallOptions | undefined, values: object): CallOptions {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return { ...options, ...Object.fromEntries(given) };
}
"""

CLASS_HEAD = """\
/** A method for each step and each output of the step table. */
export abstract class SceneSteps {
  protected abstract runStep(name: string, options: CallOptions): Promise<Report>;
  protected abstract runOutput(
    name: string,
    path: Path | undefined,
    options: CallOptions,
  ): Promise<Output>;
  protected abstract runDescription(name: string, options: CallOptions): Promise<Description>;
"""


def spell(name: str) -> str:
    return name[0] + pascal_case(name)[1:]


def variable(parameter: Parameter) -> str:
    """A parameter's name, which unlike a property's cannot be a reserved word."""
    reserved = {"case", "class", "default", "delete", "export", "function", "import", "in", "new"}
    return spell(parameter.name) + ("_" if parameter.name in reserved else "")


def type_of(value: ValueType) -> str:
    members = [json.dumps(word) for word in value.words] + [SCALARS[s] for s in value.scalars]
    if value.items is not None:
        item = type_of(value.items)
        members.append(f"readonly ({item})[]" if "|" in item else f"readonly {item}[]")
    if value.mapped is not None:
        members.append(f"Readonly<Record<string, {SCALARS[value.mapped]}>>")
    return " | ".join(members)


def comment(lines: list[str]) -> list[str]:
    lines = [line.replace("*/", "*\\/") for line in lines]
    if len(lines) == 1:
        return [f"/** {lines[0]} */"]
    return ["/**", *(f" * {line}" for line in lines), " */"]


def options_type(method: Method) -> str:
    return f"{pascal_case(method.name)}Options" if method.options else "CallOptions"


def interface(method: Method) -> str:
    lines = []
    for option in method.options:
        lines += comment([describe(option, spell)])
        lines.append(f"{spell(option.name)}?: {type_of(option.type)} | undefined;")
    return f"export interface {options_type(method)} extends CallOptions {{\n{indent(lines)}}}\n"


def indent(lines: list[str]) -> str:
    return "".join(f"  {line}\n" for line in lines)


def declare(method: Method, parameters: list[str]) -> str:
    return f"{spell(method.name)}({', '.join(parameters)}): Promise<{RESULTS[method.kind]}>"


def signature(method: Method) -> str:
    first = {"output": ["path?: Path"], "input": ["source"]}.get(method.kind, [])
    values = [
        f"{variable(value)}{'' if value.required else '?'}: {type_of(value.type)}"
        for value in method.positional
    ]
    return declare(method, first + values + [f"options?: {options_type(method)}"])


def skippable_value(method: Method) -> tuple[str, str] | None:
    """The name and the type of a first parameter in whose place the options may stand."""
    if method.kind == "output":
        return "path", "Path"
    value = method.positional[0] if len(method.positional) == 1 else None
    if value is None or value.required or "file" in value.type.scalars:
        return None
    return variable(value), type_of(value.type)


def run_call(method: Method, options: str, path: str = "undefined") -> str:
    arguments = [json.dumps(method.name), *([path] if method.kind == "output" else []), options]
    return f"this.run{method.kind.capitalize()}({', '.join(arguments)})"


def definition(method: Method) -> str:
    notes = [f"@param {variable(value)} {describe(value, spell)}" for value in method.positional]
    head = comment([summarize(method, spell), *notes])
    values = ", ".join(variable(value) for value in method.positional)
    merged = f"merge(options, {{ {values} }})" if values else "options ?? {}"
    skippable = skippable_value(method)
    if skippable is None:
        body = f"  return {run_call(method, merged)};"
        return indent([*head, signature(method) + " {", body, "}"])
    name, value_type = skippable
    options = options_type(method)
    return indent(
        [
            *head,
            signature(method) + ";",
            *comment([summarize(method, spell)]),
            declare(method, [f"options: {options}"]) + ";",
            declare(method, [f"{name}?: {value_type} | {options}", f"options?: {options}"]) + " {",
            f"  return isOptions({name})",
            f"    ? {run_call(method, name)}",
            f"    : {run_call(method, merged, name)};",
            "}",
        ]
    )


def generate(methods: list[Method]) -> str:
    interfaces = [interface(method) for method in methods if method.options]
    definitions = [definition(method) for method in methods if method.kind != "input"]
    return "\n".join([HEAD, *interfaces, CLASS_HEAD, *definitions]) + "}\n"
