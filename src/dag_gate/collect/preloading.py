"""Importing once, before the forks, the installed modules that many files would each import."""

import contextlib
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec

from dag_gate._airflow.lookups import connect_empty_server
from dag_gate.collect.discovery import Job, leading_imports, user_module
from dag_gate.collect.sources import Source, read_source
from dag_gate.collect.user_code import is_user_code

_LOOKS_UP = ("Variable.get(", ".get_connection(")
_LOOKUP = ("", "")


def preload(jobs: Sequence[Job], at_least: int) -> None:
    """Import each installed module that so many of the files import, or their helpers do."""
    uses: Counter[tuple[str, str]] = Counter()
    for job in jobs:
        if source := read_source(job.path):
            uses.update(_libraries(source, job.folder, set()))
    by_module: Counter[str] = Counter()
    for (module, _), count in uses.items():
        by_module[module] += count
    # Importing `a.b` would let another file get away with `import a` and then `a.b`.
    bare = {module for module, name in uses if not name and module != "airflow"}
    for module, name in sorted(uses):
        if by_module[module] < at_least or module.rpartition(".")[0].partition(".")[0] in bare - {
            ""
        }:
            continue
        # A file whose import fails is told so when it tries for itself.
        with contextlib.suppress(Exception, SystemExit):
            if (module, name) == _LOOKUP:
                connect_empty_server()
            else:
                __import__(module, fromlist=[name] if name and module not in bare else [])


def _libraries(source: Source, folder: str, visited: set[Source]) -> set[tuple[str, str]]:
    visited.add(source)
    found = {_LOOKUP} if any(text in source.text for text in _LOOKS_UP) else set[tuple[str, str]]()
    for module, name in leading_imports(source):
        package = module.partition(".")[0]
        if not package or package in sys.stdlib_module_names:
            continue
        if _is_installed(package):
            found.add((module, name))
            continue
        for helper in (_helper(module, folder), _helper(f"{module}.{name}", folder)):
            if helper and helper not in visited:
                found |= _libraries(helper, folder, visited)
    return found


_helper = cache(user_module)


@cache
def _is_installed(package: str) -> bool:
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return False
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return bool(places) and not any(map(is_user_code, places))
