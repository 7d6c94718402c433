"""Importing once, before the forks, the installed modules that the files would each import."""

import contextlib
import inspect
import re
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec

from dag_gate._airflow.lookups import connect_empty_server
from dag_gate._airflow.parsing import load_asset_handlers
from dag_gate.collect.discovery import Job, leading_imports, user_module
from dag_gate.collect.forking.lanes import usable_cores
from dag_gate.collect.sources import Source, read_source
from dag_gate.collect.user_code import is_user_code

_LOOKS_UP = ("Variable.get(", ".get_connection(")
_MAKES_ASSETS = ("Asset(", "@asset", "Dataset(")
_URI = re.compile(r"""["']\w+://""")


def preload(jobs: Sequence[Job]) -> None:
    """Import the files' Airflow modules, as the DAG processor does, and their common libraries."""
    imports: set[tuple[str, str]] = set()
    users: Counter[str] = Counter()
    sources: set[Source] = set()
    asset_users = 0
    for job in jobs:
        if source := read_source(job.path):
            imports |= (own := _libraries(source, job.folder, visited := set[Source]()))
            users.update({module for module, _ in own})
            sources |= visited
            asset_users += any(map(_has_asset_uris, visited))
    # Importing `a.b` would let another file get away with `import a` and then `a.b`.
    bare = {module for module, name in imports if not name}
    for module, name in sorted(imports):
        package, _, submodule = module.partition(".")
        if package == "airflow" or (users[module] > 1 and not (submodule and package in bare)):
            # A file whose import fails is told so when it tries for itself.
            with contextlib.suppress(Exception, SystemExit):
                __import__(module, fromlist=[name] if name and module not in bare else [])
    if any(text in source.text for source in sources for text in _LOOKS_UP):
        connect_empty_server()
    if asset_users > usable_cores():
        with contextlib.suppress(Exception):
            load_asset_handlers()
    if any("inspect." in source.text for source in sources):
        inspect.getmodule(None, "<none>")  # it maps every module's file on its first miss


def _has_asset_uris(source: Source) -> bool:
    return any(text in source.text for text in _MAKES_ASSETS) and bool(_URI.search(source.text))


def _libraries(source: Source, folder: str, visited: set[Source]) -> set[tuple[str, str]]:
    visited.add(source)
    found: set[tuple[str, str]] = set()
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
