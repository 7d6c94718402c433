"""Compiling the user's modules from their source.

Python trusts stored bytecode if the file's size and second of change match, which an edit can keep.
"""

from collections.abc import Callable
from importlib.abc import SourceLoader
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from dag_gate.collect.user_code import is_user_code

_stored_or_compiled = SourceFileLoader.get_code


def compile_user_code(prepare: Callable[[bytes, str], Any] = lambda source, _: source) -> None:
    """From now on, compile what `prepare` makes of each user module's source and path."""

    def get_code(loader: Any, name: str) -> CodeType | None:
        path = loader.get_filename(name)
        if not is_user_code(path):
            return _stored_or_compiled(loader, name)
        return compile(prepare(loader.get_data(path), path), path, "exec", dont_inherit=True)

    for kind in (SourceLoader, SourceFileLoader):
        setattr(kind, get_code.__name__, get_code)
