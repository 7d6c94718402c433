"""Quick looks at compiled functions, which spare most tasks a walk of their syntax."""

import dis
import inspect
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

_WRITES = re.compile(r"write|^copy|download|dump|^open$|^rename$|^move$|extract")


def code_words(function: Any) -> list[str]:
    """Return the names and strings in a function, its defaults and the constants that it uses."""
    function = inspect.unwrap(function)
    if not isinstance(function, FunctionType):
        return []
    words = _own_words(function.__code__)
    values = (*map(function.__globals__.get, words), *(function.__defaults__ or ()))
    return [*words, *(str(value) for value in values if isinstance(value, str | Path))]


@cache
def _own_words(code: CodeType) -> list[str]:
    inner = (word for it in code.co_consts if isinstance(it, CodeType) for word in _own_words(it))
    return [*code.co_names, *(it for it in code.co_consts if isinstance(it, str)), *inner]


def writes_files(function: Any) -> bool:
    """Tell whether a function looks as if it writes a file."""
    return any(_WRITES.search(word) for word in code_words(function) if word.isidentifier())


def with_helpers(entries: Iterable[Any], is_user_code: Callable[[str], bool]) -> list[FunctionType]:
    """Return the user's own functions among these, and those that they in turn name."""
    found: list[FunctionType] = []
    pending = list(entries)
    while pending:
        function = pending.pop()
        if not isinstance(function, FunctionType):
            continue
        function = inspect.unwrap(function)
        code = getattr(function, "__code__", None)
        if code and function not in found and is_user_code(code.co_filename):
            found.append(function)
            pending += _named_functions(function)
    return found


@cache
def _named_functions(function: FunctionType) -> list[Any]:
    code, names = function.__code__, function.__globals__
    if not any(isinstance(names.get(name), FunctionType) for name in code.co_names):
        return []
    steps = dis.get_instructions(code)
    return [names.get(step.argval) for step in steps if step.opname == "LOAD_GLOBAL"]
