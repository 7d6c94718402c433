"""A file's bytes as text, whatever it was saved with."""

from collections.abc import Generator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import TextIO

import chardet

from sales_pipeline.errors import RefusedError

_SAMPLE_BYTES = 200_000
# What spreadsheets write today. With every known encoding in the draw, one curly
# apostrophe is enough to make a Windows file pass for Mac Roman.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1254", "cp1256"),
)
# One or two accents fit several code pages about as well. Then the commonest wins.
_ODDS: dict[str | None, float] = {"cp1252": 1.3}


def encoding_of(path: Path) -> str:
    """Name the file's encoding, judged by its start."""
    if not path.is_file():
        raise RefusedError(f"There is no file {path}. Check the path.")
    try:
        with path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES)
    except PermissionError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror}.") from error
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False
    )
    best = max(guesses, key=lambda guess: guess["confidence"] * _ODDS.get(guess["encoding"], 1))
    encoding = best["encoding"]
    if encoding is None or (encoding.startswith("cp") and _is_damaged_utf8(sample)):
        return "utf-8"
    return encoding


def _is_damaged_utf8(sample: bytes) -> bool:
    """One broken byte must be an error. Read as a code page, it would garble every accent."""
    text = sample.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", errors="ignore"))
    return beyond_ascii >= 2 * text.count("\ufffd")


@contextmanager
def open_text(path: Path, encoding: str) -> Generator[TextIO]:
    """Open the file with every kind of line end read as a line feed."""
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError as error:
        raise RefusedError(
            f"{path}, line {_first_undecodable_line(path, encoding)}: cannot decode it as "
            f"{encoding}, the encoding of the file's start. Save the file as CSV UTF-8."
        ) from error


def _first_undecodable_line(path: Path, encoding: str) -> int:
    with (
        path.open(encoding=encoding, errors="replace") as marked,
        path.open(encoding=encoding, errors="ignore") as dropped,
    ):
        lines = enumerate(zip_longest(marked, dropped), start=1)
        return next(number for number, (one, other) in lines if one != other)
