"""Which files of the DAG folders are to be imported."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from dag_gate._airflow.parsing import list_files
from dag_gate.collect.conditions import is_script_only
from dag_gate.collect.sources import Source, read_source
from dag_gate.collect.user_code import is_user_code
from dag_gate.config import Config
from dag_gate.errors import UsageError

_IMPORT = re.compile(
    r"^(?:from ([\w.]+) import \(?\s*(\w+)|import ([\w.]+))", re.MULTILINE | re.ASCII
)
_BUILDS_DAGS = re.compile(r"DAG\(|@dag\b|\(DAG\)|\bdagfactory\b|\bDbtDag\(")


@dataclass(frozen=True)
class Job:
    """A file to import."""

    path: str
    folder: str
    is_hidden: bool = False
    """Airflow's safe mode skips it, although it seems to build a DAG."""


def discover(config: Config) -> list[Job]:
    """Return the files that Airflow would import, and those that it may skip by mistake."""
    jobs: dict[str, Job] = {}
    for folder in map(str, config.dags):
        try:
            files = sorted(list_files(folder))
        except (RuntimeError, ValueError) as error:
            raise UsageError(f"Airflow cannot list {folder}: {error}") from error
        for path, is_parsed in files:
            if is_parsed and re.search(r"[\udc80-\udcff]", path):
                raise UsageError(f"The name {path!a} is not UTF-8, as Airflow needs. Rename it.")
            if is_parsed or _seems_to_build_dags(path, folder):
                jobs.setdefault(path, Job(path, folder, is_hidden=not is_parsed))
    return list(jobs.values())


def leading_imports(source: Source) -> Iterator[tuple[str, str]]:
    """Yield the module and the first name of each unindented import, without parsing."""
    for package, name, module in _IMPORT.findall(source.text):
        yield package or module, name


def user_module(name: str, folder: str) -> Source | None:
    """Return the user's module of this name, as a file of this DAG folder would find it."""
    for root in filter(is_user_code, (*sys.path, folder)):
        for ending in (".py", "/__init__.py"):
            path = f"{root}/{name.replace('.', '/')}{ending}"
            if os.path.isfile(path):  # noqa: PTH113 - asked thousands of times
                return read_source(path)
    return None


def _seems_to_build_dags(path: str, folder: str) -> bool:
    """Tell whether a file calls into a DAG factory. Any other is not ours to run."""
    source = read_source(path)
    if not source or not any(
        _is_factory(*imported, folder) for imported in leading_imports(source)
    ):
        return False
    offered = {
        (alias.asname or alias.name).partition(".")[0]
        for node in source.tree.body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        if _is_factory(getattr(node, "module", None) or alias.name, alias.name, folder)
    }
    return any(
        isinstance(node, ast.Name)
        and node.id in offered
        and not isinstance(source.parent(node), ast.ClassDef | ast.arg)
        and source.scope(node) is source.tree
        and not is_script_only(source, node)
        for node in source.nodes
    )


def _is_factory(module: str, name: str, folder: str) -> bool:
    if module.partition(".")[0] in ("dagfactory", "cosmos"):
        return True
    sources = (user_module(dotted, folder) for dotted in (module, f"{module}.{name}"))
    return any(source and _BUILDS_DAGS.search(source.text) for source in sources)
