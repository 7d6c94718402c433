"""The user's files as text and syntax trees, read and parsed once per process."""

import ast
import zipfile
from functools import cache, cached_property
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import Any, cast

from dag_gate.model.findings import Location

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Source:
    """One text file."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        """The lines as an editor counts them."""
        return self.text.split("\n")

    @cached_property
    def tree(self) -> ast.Module:
        """The syntax tree, which is empty unless the file is valid Python."""
        try:
            return ast.parse(self.text if self.path.endswith(".py") else "")
        except (SyntaxError, ValueError, RecursionError):
            return ast.Module([], [])

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Every node of the tree, parents before their children."""
        return list(self._parents)

    def parent(self, node: ast.AST) -> ast.AST | None:
        """Return the node that holds this one."""
        return self._parents.get(node)

    def scope(self, node: ast.AST) -> Function | ast.Module:
        """Return the function whose body holds the node, or else the module."""
        while parent := self.parent(node):
            if isinstance(parent, Function) and (isinstance(node, ast.stmt) or node is parent.body):
                return parent
            node = parent
        return self.tree

    def function(self, code: CodeType) -> Function | None:
        """Return the definition that a code object was compiled from."""
        return self._functions.get((code.co_name, code.co_firstlineno))

    def call_ending_at(self, line: int | None, column: int | None) -> ast.Call | None:
        """Return the call whose closing bracket is here."""
        return self._calls.get((line, column))

    def location(self, node: ast.AST) -> Location:
        """Return where a node starts."""
        return Location(self.path, getattr(node, "lineno", 1))

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST | None]:
        # Written out, since this is three times as fast as ast.walk and runs for every file.
        parents: dict[ast.AST, ast.AST | None] = {self.tree: None}
        nodes: list[ast.AST] = [self.tree]
        for node in nodes:
            for name in node._fields:
                value: Any = getattr(node, name, None)
                for child in cast("list[Any]", value) if type(value) is list else (value,):
                    if isinstance(child, ast.AST) and name != "ctx":
                        parents[child] = node
                        nodes.append(child)
        return parents

    @cached_property
    def _calls(self) -> dict[tuple[int | None, int | None], ast.Call]:
        calls = (node for node in self.nodes if type(node) is ast.Call)
        return {(call.end_lineno, call.end_col_offset): call for call in calls}

    @cached_property
    def _functions(self) -> dict[tuple[str, int], Function]:
        functions: dict[tuple[str, int], Function] = {}
        for node in self.nodes:
            if isinstance(node, ast.Lambda):
                functions["<lambda>", node.lineno] = node
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                functions[node.name, (*node.decorator_list, node)[0].lineno] = node
        return functions


@cache
def read_source(path: str) -> Source | None:
    """Return a file, or a member of a zip file, unless it cannot be read as text."""
    archive, zipped, member = path.partition(".zip/")
    try:
        if zipped and zipfile.is_zipfile(f"{archive}.zip"):
            data = zipfile.Path(f"{archive}.zip", member).read_bytes()
        else:
            data = Path(path).read_bytes()
        return Source(path, decode_source(data))
    except (OSError, SyntaxError, UnicodeError, KeyError):
        return None
