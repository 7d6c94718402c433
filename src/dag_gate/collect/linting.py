"""ruff as a second source of facts, less what it says about code that cannot fail."""

import ast
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec
from ruff.__main__ import find_ruff_bin  # pyright: ignore[reportMissingTypeStubs]

from dag_gate.collect.conditions import enclosing, is_guarded
from dag_gate.collect.probes.loading.imports import exists_in_airflow, has_dynamic_names
from dag_gate.collect.sources import Source, read_source
from dag_gate.errors import InternalError
from dag_gate.model.findings import Location
from dag_gate.model.loading import Flaw, Lint

_FORMATS = ("F501", "F502", "F503", "F505", "F506", "F507", "F509", "F521", "F524", "F525")
_FLAWS = {
    **dict.fromkeys(("F821", "F405", "F823"), Flaw.UNDEFINED_NAME),
    **dict.fromkeys(_FORMATS, Flaw.BAD_FORMAT),
    **dict.fromkeys(("AIR301", "AIR302", "AIR311", "AIR312"), Flaw.REMOVED),
}
_GIVEN_BY_AIRFLOW = "virtualenv_string_args"
_FILES_PER_CALL = 1000


class _Position(msgspec.Struct):
    row: int
    column: int


class _Fix(msgspec.Struct):
    message: str | None


class _Diagnostic(msgspec.Struct):
    code: str | None
    filename: str
    location: _Position
    message: str
    fix: _Fix | None


class Linter:
    """Runs ruff at most once on each file, whatever the project's own ruff settings are."""

    def __init__(self) -> None:
        self._diagnostics: dict[str, list[_Diagnostic]] = {}

    def prepare(self, paths: Iterable[str]) -> None:
        """Lint these files together."""
        fresh = [p for p in paths if p not in self._diagnostics and p.endswith(".py")]
        self._diagnostics |= {path: [] for path in fresh}
        for start in range(0, len(fresh), _FILES_PER_CALL):
            for diagnostic in _run_ruff(fresh[start : start + _FILES_PER_CALL]):
                if diagnostic.code in _FLAWS:
                    self._diagnostics.setdefault(diagnostic.filename, []).append(diagnostic)

    def lints(self, modules: Mapping[str, Sequence[str] | None], loaded: bool) -> Iterator[Lint]:
        """Yield the lints of modules, given the globals of those that make names as they run."""
        self.prepare(modules)
        for path, names in modules.items():
            for diagnostic in self._diagnostics.get(path, ()):
                source = read_source(path)
                if source and (lint := _confirm(diagnostic, source, names, loaded)):
                    yield lint


def _run_ruff(paths: Sequence[str]) -> list[_Diagnostic]:
    command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--exit-zero", "--quiet"]
    command += ["--output-format=json", f"--select={','.join(_FLAWS)}"]
    command += [f"--target-version=py3{sys.version_info.minor}", "--", *paths]
    done = subprocess.run(command, capture_output=True, env={}, check=False)
    if done.returncode:
        raise InternalError(f"ruff failed: {done.stderr.decode(errors='replace')}")
    return msgspec.json.decode(done.stdout, type=list[_Diagnostic])


def _confirm(
    diagnostic: _Diagnostic, source: Source, names: Sequence[str] | None, loaded: bool
) -> Lint | None:
    flaw = _FLAWS[diagnostic.code or ""]
    subject = next(iter(re.findall("`([^`]+)`", diagnostic.message)), "")
    node = _node_at(source, diagnostic.location)
    if not node or is_guarded(source, node) or _is_annotation(source, node):
        return None
    scope = source.scope(node)
    function = None if scope is source.tree else getattr(scope, "name", "lambda")
    if not function and (loaded or flaw is not Flaw.REMOVED):
        return None  # the import has run this line, or has said what is wrong with it
    if flaw is Flaw.REMOVED:
        module, _, name = subject.rpartition(".")
        # ruff also lists what is only deprecated, and context keys, which have their own rule.
        if exists_in_airflow(module, name) if module else not isinstance(node, ast.keyword):
            return None
    elif subject == _GIVEN_BY_AIRFLOW:
        return None
    is_resolved = names is None or subject in names
    if diagnostic.code in ("F821", "F405") and is_resolved and has_dynamic_names(source):
        return None
    advice = diagnostic.fix.message if diagnostic.fix else None
    location = Location(source.path, diagnostic.location.row)
    return Lint(flaw, location, subject, diagnostic.message, advice or "", function)


def _node_at(source: Source, position: _Position) -> ast.AST | None:
    """Return the innermost node that covers a position, which ruff counts in characters."""
    line = source.lines[position.row - 1] if position.row <= len(source.lines) else ""
    point = (position.row, len(line[: position.column - 1].encode()))
    covering = (
        node
        for node in reversed(source.nodes)
        if isinstance(node, ast.expr | ast.keyword | ast.stmt | ast.arg)
        and (node.lineno, node.col_offset) <= point < (node.end_lineno, node.end_col_offset)
    )
    return next(covering, None)


def _is_annotation(source: Source, node: ast.AST) -> bool:
    return any(
        child is getattr(outer, "annotation", None) or child is getattr(outer, "returns", None)
        for outer, child in enclosing(source, node)
    )
