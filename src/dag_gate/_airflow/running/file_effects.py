"""What importing a DAG file does to its process. A worker imports the file before each task."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from airflow.sdk._shared.secrets_masker import _secrets_masker

from dag_gate._airflow.running.isolation import Environ, copy_environ, restore_environ


@dataclass
class _Effects:
    environ: Environ = field(default_factory=Environ)
    path: list[str] = field(default_factory=list[str])
    cwd: Path | None = None
    masks: set[str] = field(default_factory=set[str])


# Kept from one import to the next, because the file's helper modules run only the first time.
_effects: dict[str, _Effects] = defaultdict(_Effects)


@contextmanager
def recording(file: Path) -> Generator[None]:
    """Note what the import of a file changes, and undo it."""
    environ, path, cwd = copy_environ(), list(sys.path), Path.cwd()
    masks = set(_secrets_masker().patterns)
    try:
        yield
    finally:
        effects = _effects[str(file)]
        effects.environ.update(copy_environ().items() - environ.items())
        added = (folder for folder in sys.path if folder not in path)
        effects.path = list(dict.fromkeys([*added, *effects.path]))
        effects.cwd = None if Path.cwd() == cwd else Path.cwd()
        effects.masks |= _secrets_masker().patterns - masks
        restore_environ(environ)
        sys.path[:] = path
        os.chdir(cwd)


def replay(file: str) -> None:
    """Make those changes again. Call it inside an activity, which undoes them."""
    if effects := _effects.get(file):
        os.environb.update(effects.environ)
        sys.path[:0] = effects.path
        if effects.cwd:
            os.chdir(effects.cwd)
        masker = _secrets_masker()
        if not effects.masks <= masker.patterns:
            masker.patterns |= effects.masks
            masker.replacer = re.compile("|".join(sorted(masker.patterns, key=len, reverse=True)))
