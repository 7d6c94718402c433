"""The files that dag-gate keeps in a repository: JSON with a format version, never half written."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from dag_gate.errors import UsageError

FORMAT = 1

Document = TypeVar("Document")


class DamagedFileError(UsageError):
    """A stored file is not what dag-gate wrote, as after a bad merge."""


@dataclass(frozen=True)
class _Header:
    format: int


def load(file: Path, kind: type[Document]) -> Document:
    """Read a stored file. One from a newer dag-gate is refused, so that it is not overwritten."""
    try:
        text = file.read_text("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Header).format) != FORMAT:
            raise UsageError(
                f"{file} has format {version}, and this dag-gate reads format {FORMAT}. "
                "Install the version of dag-gate that wrote it."
            )
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, OSError) as error:
        raise DamagedFileError(str(error)) from error


def save(file: Path, document: object) -> None:
    """Write a dataclass as indented JSON, after the format version."""
    content = msgspec.json.encode({"format": FORMAT} | msgspec.to_builtins(document))
    replace_file(file, msgspec.json.format(content, indent=2) + b"\n")


def replace_file(file: Path, content: bytes) -> None:
    """Give a file this content in one step, keeping its permissions and links to it."""
    file = file.resolve()
    draft = file.with_name(f".dag-gate-{os.urandom(8).hex()}.tmp")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            if file.exists():
                shutil.copymode(file, draft)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from error
