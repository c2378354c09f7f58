"""What a row that the table does not have yet would give."""

from __future__ import annotations

import ast
import unittest

import python_methods
import reference_pages
import typescript_methods
from step_table import Row, format_row, read_committed, read_method

ROW: Row = {
    "name": "add-hulls",
    "role": "flag",
    "help": "add hulls to */ meshes, as --max-error allows",
    "value": "count",
    "options": [
        {"name": "count", "type": "count", "form": "N", "help": "how many", "optional": True},
        {"name": "in", "type": "choices", "form": "a,b", "help": "where", "default": "a"},
        {"name": "grid-size", "type": "text", "form": "X,Y", "help": "a cell", "unit": "m"},
    ],
}


class NewStep(unittest.TestCase):
    def test_typescript(self) -> None:
        code = typescript_methods.generate([read_method(ROW)])
        self.assertIn("addHulls(count?: number, options?: AddHullsOptions): Promise<Report>;", code)
        self.assertIn("addHulls(options: AddHullsOptions): Promise<Report>;", code)
        self.assertIn('in?: "a" | "b" | readonly ("a" | "b")[] | undefined;', code)
        self.assertIn("gridSize?: number | string | readonly (number | string)[]", code)
        self.assertIn("/** Add hulls to *\\/ meshes, as `maxError` allows. */", code)

    def test_python(self) -> None:
        module = ast.parse(python_methods.generate([read_method(ROW), *read_committed()]))
        functions = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
        method = next(function for function in functions if function.name == "add_hulls")
        self.assertEqual([each.arg for each in method.args.args], ["self", "count"])
        keywords = [each.arg for each in method.args.kwonlyargs]
        self.assertEqual(keywords, ["in_", "grid_size", "progress"])
        self.assertIn("grid_size: A cell. In metres.", ast.get_docstring(method) or "")

    def test_page(self) -> None:
        page = reference_pages.generate(read_method(ROW))
        self.assertIn("`scene.add_hulls(count=None, **options) -> Report`", page)
        self.assertIn('| `in` | `in_` | `"a"`, `"b"`, a list of them | Where. Default: a. |', page)

    def test_each_option_has_a_line_of_its_own(self) -> None:
        self.assertEqual(sum('"type"' in line for line in format_row(ROW).splitlines()), 3)

    def test_a_name_that_the_bindings_use_is_refused(self) -> None:
        option = {"name": "signal", "type": "switch", "help": "stop"}
        with self.assertRaisesRegex(SystemExit, '"signal"'):
            read_method({**ROW, "options": [*ROW["options"], option]})


if __name__ == "__main__":
    unittest.main()
