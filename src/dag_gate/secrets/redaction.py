"""Search a set of files for secrets, and hide those secrets wherever they turn up."""

import ast
import dataclasses
import json
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from dag_gate.model.findings import Location
from dag_gate.model.templates import PlaintextSecret
from dag_gate.secrets.python import in_python
from dag_gate.secrets.text import in_text, may_hold_secret, self_evident
from dag_gate.secrets.values import Leak, is_secret, looks_random

T = TypeVar("T")

MASK = "***"
_LARGEST_DATA_FILE = 1_000_000
_NAME_HINT = re.compile("PASS|PW|SECRET|TOKEN|KEY|AUTH|CRED|AIRFLOW_CONN_", re.IGNORECASE)


class Secrets:
    """The secrets that are written in some files, or set in the environment."""

    def __init__(self, paths: Iterable[str | Path]) -> None:
        found: dict[Location, PlaintextSecret] = {}
        values = set(_in_environment())
        for path in sorted(map(Path, paths)):
            leaks, suspects = _search(_read(path), path.suffix == ".py")
            values.update(suspects, (leak.value for leak in leaks))
            # A .env file is the accepted place for a developer's own secrets.
            if ".env" not in (path.suffix, path.name[:4]):
                for leak in leaks:
                    location = Location(str(path), leak.line)
                    found.setdefault(location, PlaintextSecret(location, leak.description))
        self.found = tuple(found[location] for location in sorted(found))
        self._spellings = {
            spelling
            for value in values
            for spelling in (value, repr(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1])
        }

    def redact(self, subject: T) -> T:
        """Return a string, or a tree of dataclasses and containers, with every secret masked."""
        flat = subject if isinstance(subject, str) else msgspec.json.encode(subject).decode()
        hidden = {spelling for spelling in self._spellings if spelling in flat}
        hidden.update(leak.value for leak in self_evident(flat.replace("\\n", "\n")))
        if not hidden:
            return subject
        # A password that is a plain word must not mangle the longer names that contain it.
        patterns = (
            rf"(?<![\w.]){word}(?!\w)" if word.isalpha() else re.escape(word)
            for word in sorted(hidden, key=len, reverse=True)
        )
        return _mask(subject, re.compile("|".join(patterns)))


def excerpt(path: str | Path, line: int) -> str:
    """Return a line of a file with its secrets masked, or nothing if there is no such line."""
    text = "".join(_read(Path(path)).split("\n")[line - 1 : line])
    return Secrets([path]).redact(text)


def _in_environment() -> Iterator[str]:
    for name in filter(_NAME_HINT.search, os.environ):
        value = os.environ[name]
        if name.startswith("AIRFLOW_CONN_"):
            yield from (leak.value for leak in in_text(value))
        elif is_secret(name, value):
            yield value


def _read(path: Path) -> str:
    try:
        if path.suffix != ".py" and path.stat().st_size > _LARGEST_DATA_FILE:
            return ""
        return path.read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""


@lru_cache(maxsize=64)
def _search(text: str, is_python: bool) -> tuple[list[Leak], set[str]]:
    """Return a file's secrets, and what else is hidden in it because it might be one."""
    if not may_hold_secret(text):
        return [], set()
    if not is_python:
        return list(in_text(text)), set()
    lines = text.split("\n")
    literals: list[str] = re.findall(r"""["']([^\s"']{4,})""", text)
    try:
        with warnings.catch_warnings(action="ignore"):
            leaks = [_pinned(leak, lines) for leak in in_python(ast.parse(text))]
    except (SyntaxError, ValueError, RecursionError):
        # Without a syntax tree, the name that gives a literal away may be out of sight.
        return list(in_text(text, is_code=True)), set(filter(looks_random, literals))
    comments = "\n".join(line.partition("# ")[2] for line in lines)
    # Comments often show a setting with a row of keys from the keyboard as its value.
    in_comments = (it for it in in_text(comments, is_code=True) if "12345" not in it.value)
    joined = [leak.value for leak in leaks if leak.value not in text]
    pieces = {literal for literal in literals if any(literal in value for value in joined)}
    return [*leaks, *in_comments], pieces


def _pinned(leak: Leak, lines: list[str]) -> Leak:
    """Move a leak from where its expression starts to where the secret itself is written."""
    if leak.description == "a private key":
        header = leak._replace(value="-----BEGIN", description="")
        return leak._replace(line=_pinned(header, lines).line)
    order = (*range(leak.line, len(lines) + 1), *range(leak.line - 1, 0, -1))
    return leak._replace(line=next((n for n in order if leak.value in lines[n - 1]), leak.line))


def _mask(subject: Any, secrets: re.Pattern[str]) -> Any:
    kind = cast("type[Any]", type(subject))
    if kind is str:
        return secrets.sub(MASK, subject)
    if kind in (list, tuple, set, frozenset):
        return cast("Any", kind)(_mask(item, secrets) for item in subject)
    if kind is dict:
        return {_mask(key, secrets): _mask(item, secrets) for key, item in subject.items()}
    if dataclasses.is_dataclass(kind):
        names = {field.name for field in dataclasses.fields(kind)} - {"path", "dag_file"}
        masked = {name: _mask(getattr(subject, name), secrets) for name in names}
        return dataclasses.replace(subject, **masked)
    return subject
