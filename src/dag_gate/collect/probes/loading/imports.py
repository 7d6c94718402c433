"""Imports inside functions, which run only when a task does."""

import ast
import pkgutil
import re
import sys
import warnings
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder

from dag_gate.collect.conditions import enclosing, is_guarded
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.sources import Source, read_source
from dag_gate.collect.user_code import is_user_code
from dag_gate.model.loading import BrokenImport

_INDENTED_IMPORT = re.compile(r"^[ \t]+(?:from|import) ", re.MULTILINE)
_ELSEWHERE = ("virtualenv", "external_python", "docker", "kubernetes")
_DYNAMIC = re.compile(r"import \*|globals\(\)|\bexec\(|\bbuiltins\b|__getattr__|sys\.modules")


def has_dynamic_names(source: Source) -> bool:
    """Tell whether a module can have names that none of its statements spells out."""
    return bool(_DYNAMIC.search(source.text))


def broken_imports(context: ProbeContext) -> Iterator[BrokenImport]:
    """Yield the late imports of Airflow's or the user's own modules that cannot succeed."""
    for source, statement, module, name in _late_imports(context):
        if module.partition(".")[0] == "airflow" and not module.startswith("airflow.providers"):
            is_broken = not exists_in_airflow(module, name)
        else:
            is_broken = _is_missing(module, name)
        if is_broken:
            yield BrokenImport(f"{module}.{name}".rstrip("."), source.location(statement))


def late_modules(context: ProbeContext) -> Iterator[str]:
    """Yield the user's modules that functions import."""
    for _, _, module, name in _late_imports(context):
        specs = _specs(f"{module}.{name}".rstrip("."))
        if specs and (origin := specs[-1].origin) and is_user_code(origin):
            yield origin


def exists_in_airflow(module: str, name: str) -> bool:
    """Tell whether Airflow has this, if only through a deprecated name or a missing provider."""
    try:
        with warnings.catch_warnings(action="ignore"):
            exec(f"from {module} import {name}" if name else f"import {module}", {})
    except ImportError as error:
        return not (error.name or "").startswith("airflow") or "airflow.providers" in str(error)
    except Exception:
        return True
    return True


def _late_imports(context: ProbeContext) -> Iterator[tuple[Source, ast.stmt, str, str]]:
    for source in filter(None, map(read_source, context.modules)):
        for node in source.nodes if _INDENTED_IMPORT.search(source.text) else ():
            if not isinstance(node, ast.Import | ast.ImportFrom) or not _runs_here(source, node):
                continue
            for alias in node.names:
                if isinstance(node, ast.Import):
                    yield source, node, alias.name, ""
                elif node.module and not node.level:
                    yield source, node, node.module, alias.name


def _runs_here(source: Source, node: ast.stmt) -> bool:
    """Tell whether a statement runs later, unguarded, and with the import path that we have."""
    functions = [
        outer
        for outer, _ in enclosing(source, node)
        if isinstance(outer, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    if not functions or is_guarded(source, node):
        return False
    if "sys.path" in source.text and "sys.path" in ast.unparse(functions[-1]):
        return False
    decorators = " ".join(ast.unparse(d) for function in functions for d in function.decorator_list)
    return not any(word in decorators for word in _ELSEWHERE)


def _specs(dotted: str) -> list[ModuleSpec]:
    """Return the modules along a dotted name as far as they exist, without importing any."""
    specs: list[ModuleSpec] = []
    for part in dotted.split("."):
        name = f"{specs[-1].name}.{part}" if specs else part
        spec = getattr(sys.modules.get(name), "__spec__", None)
        folders = list(specs[-1].submodule_search_locations or ()) if specs else sys.path
        # Asked for by its last part, a namespace package does not look for its imported parent.
        if not spec and (spec := PathFinder.find_spec(part, folders)):
            spec.name = name
            spec.submodule_search_locations = list(spec.submodule_search_locations or ())
        if not spec:
            break
        specs.append(spec)
    return specs


def _is_missing(module: str, name: str) -> bool:
    """Tell whether one of the user's packages, or an installed provider, lacks this."""
    specs = _specs(f"{module}.{name}".rstrip("."))
    origin = specs[-1].origin if specs else None
    wanted = module.count(".") + 1
    if len(specs) >= wanted + bool(name) or not origin:
        return False
    is_provider = module.startswith("airflow.providers.") and len(specs) > 3
    source = read_source(origin) if is_provider or is_user_code(origin) else None
    if not source or has_dynamic_names(source) or "deprecat" in source.text:
        return False
    if len(specs) < wanted:
        return any(pkgutil.iter_modules(specs[-1].submodule_search_locations or []))
    return not re.search(rf"\b{name}\b", source.text)
