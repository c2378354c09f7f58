"""The step table as the methods that it gives, whatever the language."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

Row = dict[str, Any]
Spelling = Callable[[str], str]
Scalar = Literal["switch", "number", "integer", "text", "file", "path"]

# A step changes the scene. An output writes files, and a description returns data.
Kind = Literal["input", "step", "output", "description"]

TABLE_FOLDER: Path = Path(__file__).resolve().parent.parent / "table"


@dataclass(frozen=True)
class ValueType:
    """A union of literal words and scalars, of a list of some, and of a map to numbers."""

    scalars: tuple[Scalar, ...] = ()
    words: tuple[str, ...] = ()
    items: ValueType | None = None
    mapped: Scalar | None = None  # it may be a map of names to these

    def or_list(self) -> ValueType:
        return replace(self, items=self)


@dataclass(frozen=True)
class Parameter:
    name: str
    type: ValueType
    help: str
    default: str | None = None
    unit: str | None = None
    required: bool = False


@dataclass(frozen=True)
class Method:
    name: str
    kind: Kind
    help: str
    positional: tuple[Parameter, ...]
    options: tuple[Parameter, ...]
    report: tuple[str, ...]
    flag: str | None  # how the command line gives it, if it is a flag

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.positional + self.options


TEXT = ValueType(("text",))
QUANTITY = ValueType(("number", "text"))

PLAIN_TYPES: dict[str, ValueType] = {
    "switch": ValueType(("switch",)),
    "number": ValueType(("number",)),
    "amount": ValueType(("number",)),
    "count": ValueType(("integer",)),
    "file": ValueType(("file",)),
    "new-file": ValueType(("path",)),
    "folder": ValueType(("path",)),
}

# What a text option takes, by the form that its help shows.
TEXT_FORMS: list[tuple[str, ValueType]] = [
    (r"GLOBS", TEXT.or_list()),
    (r"NAME|GLOB|BONE|COLOR|.*RRGGBB.*", TEXT),
    (r"NAME\|INDEX|WxH|COUNT\|PERCENT%", ValueType(("integer", "text"))),
    (r"T|LENGTH|SIZE", QUANTITY),
    (r"M", replace(TEXT, items=ValueType(("number",)))),
    (r".*=.*", TEXT),
]

# The bindings take these themselves.
RESERVED_NAMES = {"path", "options", "progress", "on-progress", "signal"}

STRICT = Parameter("strict", PLAIN_TYPES["switch"], "make warnings errors, in later calls too")


def single_type(option: Row) -> ValueType:
    kind, form = option["type"], option.get("form", "")
    if kind in PLAIN_TYPES:
        return PLAIN_TYPES[kind]
    if kind == "text":
        known = (value for pattern, value in TEXT_FORMS if re.fullmatch(pattern, form))
        return next(known, QUANTITY.or_list())
    choice = ValueType(words=tuple(re.split(r"[|,]", form)))
    return {"choice": choice, "choices": choice.or_list()}[kind]


def read_parameter(option: Row, is_positional: bool = False) -> Parameter:
    value = single_type(option)
    if option.get("repeats"):
        mapped: Scalar = "text" if option["form"].endswith("=NAME") else "number"
        value = replace(value.or_list(), mapped=mapped if "=" in option["form"] else None)
    if option.get("optional") and not is_positional:
        value = replace(value, scalars=value.scalars + ("switch",))
    required = is_positional and not option.get("optional") and "default" not in option
    return Parameter(
        option["name"], value, option["help"], option.get("default"), option.get("unit"), required
    )


def kind_of(row: Row) -> Kind:
    if row["role"] == "output":
        return "output" if "endings" in row else "description"
    return "input" if row["role"] == "input" else "step"


def bridge_options(row: Row) -> list[Parameter]:
    """The options that bindings/bridge adds to those of the table."""
    if "endings" not in row:
        return [STRICT] if row["role"] == "input" else []
    endings = ValueType(words=tuple(row["endings"]))
    return [
        Parameter("format", endings, "the format, when there is no path", row["endings"][0]),
        Parameter("name", TEXT, "with no path: the file's name, which its side files follow"),
    ]


def read_method(row: Row) -> Method:
    kind = kind_of(row)
    options: list[Row] = row.get("options", [])
    if kind == "description":
        options = [option for option in options if option["name"] != "json"]
    compares = kind == "description" and bool(options) and options[0]["type"] == "file"
    values = options[:1] if "value" in row or compares else []
    named = [read_parameter(option) for option in row.get("keys", []) + options[len(values) :]]
    flag = " ".join([f"--{row['name']}"] + [value.get("form", "") for value in values])
    method = Method(
        name=row["name"],
        kind=kind,
        help=row["help"],
        positional=tuple(read_parameter(value, True) for value in row.get("parts", values)),
        options=tuple(bridge_options(row) + named),
        report=tuple(row.get("report", "").split()),
        flag=flag if row["role"] == "flag" else None,
    )
    names = [parameter.name for parameter in method.parameters]
    for name in names:
        if name in RESERVED_NAMES or names.count(name) > 1:
            raise SystemExit(f'{method.name}: the bindings use the name "{name}": choose another')
    return method


def read_committed() -> list[Method]:
    files = sorted(TABLE_FOLDER.glob("*.json"))
    return [read_method(json.loads(file.read_text(encoding="utf-8"))) for file in files]


def format_row(row: Row) -> str:
    """JSON with a line for each option, so that changes to different options merge."""

    def format_value(value: object) -> str:
        if isinstance(value, list) and isinstance(value[0], dict):
            return "[\n" + ",\n".join(f"    {json.dumps(item)}" for item in value) + "\n  ]"
        return json.dumps(value)

    members = (f'  "{key}": {format_value(value)}' for key, value in row.items())
    return "{\n" + ",\n".join(members) + "\n}\n"


def pascal_case(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("-"))


def sentence(text: str, spell: Spelling) -> str:
    """Help text as a sentence, with any flag in it spelled as the language does."""
    text = re.sub(r"--([a-z][a-z-]*)", lambda flag: f"`{spell(flag[1])}`", text)
    starts_with_word = re.match(r"[a-z]{2,}\b|a ", text) is not None
    return (text[0].upper() + text[1:] if starts_with_word else text) + "."


def describe(parameter: Parameter, spell: Spelling) -> str:
    units = {"m": "metres", "s": "seconds"}
    text = sentence(parameter.help, spell)
    if parameter.unit is not None:
        text += f" In {units.get(parameter.unit, parameter.unit)}."
    if parameter.default is not None:
        text += f" Default: {parameter.default}."
    return text


def summarize(method: Method, spell: Spelling) -> str:
    text = sentence(method.help, spell)
    if method.kind == "output":
        text += " With no path, the files are returned as bytes."
    return text
