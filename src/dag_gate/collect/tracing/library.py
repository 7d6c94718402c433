"""What is known of Python's built-in functions and of common libraries."""

import ast
import functools
import inspect as inspection
import io
import json
import pathlib
import sys
import time
from datetime import timedelta
from types import FunctionType, GeneratorType, MethodType
from typing import Any

from dag_gate._airflow.task_code import is_airflows
from dag_gate.collect.tracing.frames import Frame
from dag_gate.collect.tracing.members import element_of, elements_of
from dag_gate.collect.tracing.methods import show
from dag_gate.collect.tracing.texts import concatenate
from dag_gate.collect.tracing.trace import Trace
from dag_gate.collect.tracing.uses import inspect, use
from dag_gate.collect.tracing.values import (
    UNKNOWN,
    Arguments,
    Context,
    Entries,
    Imported,
    Instance,
    Items,
    Known,
    Method,
    Super,
    Text,
    Value,
    text_of,
    type_of,
)
from dag_gate.model.dataflow import Usage


def _stand_in(name: str, module: str) -> type:
    """Return a class that goes by the name of one that is too slow to import."""
    return type(name, (), {"__module__": module})


_CONNECTION = _stand_in("Connection", "dbapi")
_DATA_FRAME = _stand_in("DataFrame", "pandas.core.frame")
_RESPONSE = _stand_in("Response", "requests")
# By the top-level package and the name of the function, or by the name of any object's method.
_RESULTS: dict[str, type] = {
    **{f"builtins.{cls.__name__}": cls for cls in (bool, bytes, float, int, range)},
    **{f"builtins.{cls.__name__}": cls for cls in (enumerate, filter, map, reversed, zip)},
    **{f"{name}.connect": _CONNECTION for name in ("sqlite3", "psycopg", "psycopg2", "duckdb")},
    **{
        f"pandas.{name}": _DATA_FRAME
        for name in ("DataFrame", "read_csv", "read_parquet", "read_sql")
    },
    **{f"requests.{name}": _RESPONSE for name in ("get", "post", "put", "request")},
    **dict.fromkeys(
        ("builtins.repr", "json.dumps", "posixpath.join", ".isoformat", ".read_text", ".strftime"),
        str,
    ),
    "builtins.len": int,
    "io.open": io.TextIOWrapper,
    "pathlib.Path": pathlib.Path,
    ".unique": _stand_in("ndarray", "numpy"),
    ".get_conn": _CONNECTION,
    ".get_pandas_df": _DATA_FRAME,
}
_PATH_LISTERS = (pathlib.Path.glob, pathlib.Path.iterdir, pathlib.Path.rglob)
_COPIES = {list: list, tuple: tuple, set: set, frozenset: frozenset, sorted: list}


def generator() -> Value:
    """Return some generator."""
    return Instance(GeneratorType)


def result_of(callee: Value, arguments: Arguments) -> Value:
    """Return what is known of the result of a function that is not read."""
    is_plain = len(arguments.values()) == 2 and not arguments.open  # the class and the key
    match callee:
        case Known(obj) if type(obj) is FunctionType and obj.__qualname__ == "Variable.get":
            cls = str if is_plain and is_airflows(obj) else None
        case Known(obj) if any(obj is lister for lister in _PATH_LISTERS):
            return Items(GeneratorType, [Instance(pathlib.Path)], exact=False)
        case Method(_, name):
            cls = _RESULTS.get(f".{name}")
        case Imported(name):
            cls = _RESULTS.get(name)
        case Known(obj) if inspection.isroutine(obj) or inspection.isclass(obj):
            package = str(getattr(obj, "__module__", "")).partition(".")[0].lstrip("_")
            name = getattr(obj, "__qualname__", "")
            cls = _RESULTS.get(f"{package}.{name}") or _RESULTS.get(name[name.rfind(".") :])
        case _:
            cls = None
    return UNKNOWN if cls is None else Text() if cls is str else Instance(cls)


def call_builtin(function: Any, arguments: Arguments, node: ast.AST, frame: Frame) -> Value | None:
    """Read a call of a built-in function, if it is one that is understood."""
    first = arguments.positional[0] if arguments.positional else None
    if function is print:
        return show(arguments, node, frame)
    if any(function is it for it in (range, round, time.sleep, timedelta)):
        for value in arguments.values():
            use(value, Usage.ARITHMETIC, node, frame)
    if function is super:
        return _super(frame)
    if function is dict:
        return _dictionary(first, arguments)
    if copy := next((cls for maker, cls in _COPIES.items() if maker is function), None):
        return _collection(copy, first, function is copy, node, frame)
    if first is None:
        return None
    if any(function is test for test in (isinstance, type, hasattr, getattr)):
        inspect(first, frame)
        # Which paths this leaves for which value is not followed.
        frame.blur(it.id for it in getattr(node, "args", ())[:1] if isinstance(it, ast.Name))
        frame.trace.tested.add(text_of(arguments.get(1, "")) or "")
        return None if function is getattr else UNKNOWN
    if (function is max or function is min) and len(arguments.positional) == 1:
        use(first, Usage.ITERATION, node, frame)
    return _convert(function, first, node, frame)


def _convert(function: Any, value: Value, node: ast.AST, frame: Frame) -> Value | None:
    if function is json.loads:
        use(value, Usage.JSON, node, frame)
        return UNKNOWN
    if any(function is loop for loop in (sum, enumerate, zip)):
        use(value, Usage.ITERATION, node, frame)
    elif any(function is reader for reader in (str, len, json.dumps)):
        use(value, Usage.LENGTH if function is len else Usage.OTHER, node, frame)
        return (
            concatenate([value], frame.at(node))
            if function is str
            else result_of(Known(function), Arguments())
        )
    return None


def _collection(
    cls: type, source: Value | None, in_order: bool, node: ast.AST, frame: Frame
) -> Value:
    if source is None:
        return Items(cls, [])
    elements = elements_of(source)
    if elements is None:
        return Items(cls, [element_of(source, node, frame)], exact=False)
    return Items(cls, elements, exact=in_order)


def _dictionary(source: Value | None, arguments: Arguments) -> Value:
    context = arguments.context or source
    if isinstance(context, Context):
        return Context(
            context.entries | arguments.keywords, context.filtered, closed=context.closed
        )
    if source is None:
        return Entries(dict(arguments.keywords), closed=not arguments.open)
    return Entries({}, closed=False)


def _super(frame: Frame) -> Value:
    function = frame.function
    if function is None or "__class__" not in function.__code__.co_freevars:
        return UNKNOWN
    code = function.__code__
    owner = function.__closure__[code.co_freevars.index("__class__")].cell_contents
    receiver = frame.names.get(code.co_varnames[0], UNKNOWN) if code.co_argcount else UNKNOWN
    classes = (type_of(receiver) or object).__mro__
    return Super(receiver, classes[classes.index(owner) + 1 :]) if owner in classes else UNKNOWN


def is_own_class(cls: type, trace: Trace) -> bool:
    """Tell whether the project defines a class."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return file is not None and trace.is_own(file)


def is_own_function(value: Value, trace: Trace) -> bool:
    """Tell whether a value is a function that the project defines."""
    is_function = isinstance(value, Known) and type(value.obj) is FunctionType
    return isinstance(value, Known) and is_function and trace.is_own(value.obj.__code__.co_filename)


def wrapped_by(obj: Any) -> Any:
    """Return the function inside a library's wrapper, a method or a partial, if there is one."""
    if type(obj) is MethodType:
        return obj.__func__
    if type(obj) is functools.partial:
        return obj.func
    return inspection.getattr_static(obj, "__wrapped__", None) if callable(obj) else None
