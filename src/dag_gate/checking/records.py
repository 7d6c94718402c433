"""A whole folder's check as it is stored, and the key under which it stays true."""

import contextlib
import os
import sys
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from dag_gate.collect.inputs import Freshness, Inputs, digest
from dag_gate.config import Config
from dag_gate.errors import UsageError
from dag_gate.model.checks import CheckedFile
from dag_gate.model.findings import Finding
from dag_gate.stored import replace_file

_SEAL_BYTES = len(digest(b""))
_PACKAGE = Path(__file__).parents[1]
_INTERPRETER_VARIABLES = ("PYTHONPATH", "PYTHONWARNINGS", "PYTHONUTF8", "TZ", "LANG", "LC_ALL")


class Entry(msgspec.Struct):
    """One file: what it depends on, its model, and what the rules over single files found."""

    path: str
    inputs: Inputs
    summary: CheckedFile
    findings: list[Finding]
    model: msgspec.Raw


class Record(msgspec.Struct):
    """Every file of the DAG folders.

    `inputs` decide which files there are. `common_inputs`, such as plugins and custom rules,
    bear on every entry.
    """

    inputs: Inputs
    common_inputs: Inputs
    entries: list[Entry]
    project_findings: list[Finding]
    rules: tuple[str, ...]
    project_rules: tuple[str, ...]
    rules_off: tuple[str, ...]

    def is_fresh(self, freshness: Freshness) -> bool:
        """Tell whether a new check would come to the same."""
        parts = (self.inputs, self.common_inputs, *(entry.inputs for entry in self.entries))
        return all(map(freshness.holds, parts))


def record_key(config: Config, roots: list[Path], environment: Mapping[str, str]) -> str:
    """Return a fingerprint of all that every result depends on."""
    settings = [environment.get(name) for name in _INTERPRETER_VARIABLES]
    facts = (config, roots, settings, sys.version, sys.prefix, sorted(_installed()))
    own_code = b"".join(file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py")))
    return digest(ascii(facts).encode() + own_code)


def read_record(config: Config, key: str) -> Record | None:
    """Return the stored record, unless it is missing, damaged or from another key."""
    try:
        stored = memoryview(_record_file(config).read_bytes())
    except OSError:
        return None
    record, seal = stored[:-_SEAL_BYTES], bytes(stored[-_SEAL_BYTES:])
    return msgspec.json.decode(record, type=Record) if seal == _seal(record, key) else None


def write_record(config: Config, key: str, record: bytes) -> None:
    """Store a record whole. A project that cannot be written to goes without."""
    with contextlib.suppress(UsageError):
        replace_file(config.state_folder / ".gitignore", b"*\n")
        replace_file(_record_file(config), record + _seal(record, key))


def _seal(record: bytes | memoryview, key: str) -> bytes:
    return digest(f"{key} {zlib.crc32(record)}".encode()).encode()


def _record_file(config: Config) -> Path:
    return config.state_folder / "checks" / f"{digest(ascii(config.dags).encode())}.record"


def _installed() -> Iterator[tuple[str, int]]:
    """Yield each installed distribution with the time of its installation."""
    extra = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    for folder in {*extra, *(entry for entry in sys.path if entry.endswith("-packages"))}:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith((".dist-info", ".egg-info", ".pth")):
                    yield entry.path, entry.stat().st_mtime_ns
