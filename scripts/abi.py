#!/usr/bin/env python3
"""The two steps of scripts/check-abi that read C or XML.

probe HEADERS FUNCTIONS   prints C with a variable for each public function, type and number
trim BASELINE PRESENT     prints PRESENT without the fields and enumerators that it may add

abidiff can be told to allow fields at the end of a struct, but it then overlooks other changes to
that struct. So what is allowed is cut away, and it has to find no difference at all.
"""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

TYPE = re.compile(r"^typedef (?:struct|union|enum) (\w+) \{", re.MULTILINE)
FIXED = re.compile(r"/\* Fixed\b(?:(?!\*/).)*\*/\s*typedef \w+ (\w+)", re.DOTALL)
NUMBER = re.compile(r"^#define (MW_\w+) [-(\d]", re.MULTILINE)


def print_probe(headers: Path, functions: list[str]) -> None:
    text = "".join(header.read_text("utf-8") for header in sorted(headers.glob("*.h")))
    print("#include <meshwright/meshwright.h>")
    for name in functions:
        print(f"__typeof__({name}) *function_{name};")
    for name in TYPE.findall(text):
        print(f"{name} *type_{name};")
    for name in FIXED.findall(text):
        print(f"{name} *fixed_{name};")
    for name in NUMBER.findall(text):
        print(f"enum value_of_{name} {{ value_of_{name} = {name} }} *number_{name};")


def by_name(abi: Element, tag: str) -> dict[str, Element]:
    return {element.attrib["name"]: element for element in abi.iter(tag)}


def trim_enum(old: Element, new: Element) -> None:
    known = by_name(old, "enumerator")
    for name, enumerator in by_name(new, "enumerator").items():
        if name not in known:
            new.remove(enumerator)


def trim_struct(old: Element, new: Element) -> None:
    old_size = old.attrib["size-in-bits"]
    # An older program's options have no value in their padding, but the library would read one.
    is_options = list(by_name(old, "var-decl"))[0] == "size"
    first_free_bit = int(old_size) if is_options else 0
    for member in new.findall("data-member")[len(old.findall("data-member")) :]:
        if int(member.attrib["layout-offset-in-bits"]) >= first_free_bit:
            new.remove(member)
            new.set("size-in-bits", old_size)


def print_trimmed(baseline: Element, present: Element) -> None:
    variables = by_name(baseline, "elf-symbol")
    enums = by_name(baseline, "enum-decl")
    structs = by_name(baseline, "class-decl")
    for enum in present.iter("enum-decl"):
        if enum.attrib["name"] in enums:
            trim_enum(enums[enum.attrib["name"]], enum)
    for struct in present.iter("class-decl"):
        name = struct.attrib["name"]
        if f"type_{name}" in variables and f"fixed_{name}" not in variables:
            trim_struct(structs[name], struct)
    print(ElementTree.tostring(present, encoding="unicode"))


def main() -> None:
    step, first, second = sys.argv[1:]
    if step == "probe":
        print_probe(Path(first), Path(second).read_text("utf-8").split())
    else:
        print_trimmed(ElementTree.parse(first).getroot(), ElementTree.parse(second).getroot())


main()
