"""What a result can depend on, and how to tell that it has changed."""

import hashlib
import os
import stat
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime
from enum import StrEnum

_LARGEST_HASHED = 32 * 2**20
_OUR_LITTER = frozenset({"__pycache__", ".dag-gate"})
_AIRFLOWS = ("AIRFLOW_", "_AIRFLOW")
_MODULE_FORMS = (".py", "", "/__init__.py")
# Bound now, because a parse replaces these to see who calls them.
_stat, _listdir, _readlink = os.stat, os.listdir, os.readlink

Inputs = dict[str, str]
"""Digests by `KIND:NAME`."""


class Kind(StrEnum):
    """The aspect of a path or name that was looked at."""

    CONTENT = "content"
    LISTING = "listing"
    EXISTENCE = "existence"
    METADATA = "metadata"
    LINK = "link"
    MODULE = "module"
    VARIABLE = "variable"
    ENVIRONMENT = "environment"
    DAY = "day"
    UNKNOWABLE = "unknowable"
    """Something, such as a program's output, that can change unseen."""


def digest(data: bytes) -> str:
    """Return a short fingerprint."""
    return hashlib.sha256(data).hexdigest()[:32]


def current_digest(key: str, environment: Mapping[str, str]) -> str:
    """Return an input's fingerprint as of now."""
    kind, _, name = key.partition(":")
    try:
        match kind:
            case _ if kind in _OF_PATH:
                return _OF_PATH[kind](name)
            case Kind.VARIABLE:
                return _digest_of(environment.get(name))
            case Kind.ENVIRONMENT:
                items = sorted(environment.items())
                return _digest_of([item for item in items if not item[0].startswith(_AIRFLOWS)])
            case Kind.DAY:
                return f"{date.today()} {datetime.now(UTC).date()}"
            case _:
                return os.urandom(8).hex()
    except (OSError, ValueError) as error:
        return type(error).__name__


class Freshness:
    """Compares recorded inputs with the present, looking at each of them once."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._current: Inputs = {}

    def holds(self, inputs: Inputs) -> bool:
        """Tell whether all of these are as they were."""
        for key, recorded in inputs.items():
            if key not in self._current:
                self._current[key] = current_digest(key, self._environment)
            if self._current[key] != recorded:
                return False
        return True


def _digest_of(value: object) -> str:
    return digest(ascii(value).encode())


def _content(path: str) -> str:
    status = _stat(path)
    if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_HASHED:
        return _metadata(status)
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - a Path costs as much as the read
        return digest(file.read())


def _existence(path: str) -> str:
    try:
        return "d" if stat.S_ISDIR(_stat(path).st_mode) else "f"
    except OSError:
        return "-"


def _metadata(status: os.stat_result) -> str:
    return f"{status.st_mode} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


_OF_PATH: dict[str, Callable[[str], str]] = {
    Kind.CONTENT: _content,
    Kind.LISTING: lambda path: _digest_of(sorted(set(_listdir(path)) - _OUR_LITTER)),
    Kind.EXISTENCE: _existence,
    Kind.METADATA: lambda path: _metadata(_stat(path)),
    Kind.LINK: lambda path: _digest_of(_readlink(path)),
    Kind.MODULE: lambda path: "".join(_existence(path + form) for form in _MODULE_FORMS),
}
