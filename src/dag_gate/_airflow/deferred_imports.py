"""Put off imports that Airflow makes eagerly and rarely needs. Nothing here imports Airflow."""

import importlib
import importlib.util
import runpy
import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any

_DECORATORS = "airflow.sdk.definitions._internal.decorators"


def defer(name: str, *functions: str) -> None:
    """Run a module's code only when something is wanted of it.

    Importing its submodules does not count, nor does importing these functions before a call.
    """
    spec: Any = None if name in sys.modules else importlib.util.find_spec(name)
    if spec is None:
        return
    module = importlib.util.module_from_spec(spec)

    def load(attribute: str) -> Any:
        if not attribute.startswith("__") and vars(module).pop("__getattr__", None):
            spec.loader.exec_module(module)
        return object.__getattribute__(module, attribute)

    vars(module).update({each: _forward(load, each) for each in functions}, __getattr__=load)
    sys.modules[name] = module
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)


def defer_libcst() -> None:
    """Airflow imports this whole Python parser for one function, which virtualenv tasks use."""
    if "libcst" in sys.modules:
        return
    with standing_in("libcst", SimpleNamespace(CSTTransformer=object)):
        module: Any = importlib.import_module(_DECORATORS)
    real = cache(lambda: runpy.run_path(module.__file__))
    module.remove_task_decorator = _forward(lambda name: real()[name], "remove_task_decorator")


@contextmanager
def standing_in(name: str, module: Any) -> Generator[None]:
    """Answer imports of a module not yet loaded with another or, given None, refuse them."""
    is_loaded = name in sys.modules
    sys.modules.setdefault(name, module)
    try:
        yield
    finally:
        if not is_loaded:
            del sys.modules[name]


def _forward(find: Callable[[str], Any], name: str) -> Callable[..., Any]:
    return lambda *arguments, **keywords: find(name)(*arguments, **keywords)
