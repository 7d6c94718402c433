"""A file's bytes as UTF-8 with line feeds, whatever it was saved with."""

import codecs
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path

import pyarrow as pa

from sales_pipeline.errors import RefusedError
from sales_pipeline.reading import quoting

BLOCK_BYTES = 2_000_000

_UTF8 = "utf-8-sig"
_SAMPLE_BYTES = 200_000
# What spreadsheets write today. With every known encoding in the draw, one curly
# apostrophe is enough to make a Windows file pass for Mac Roman.
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_LATIN = ("cp1250", "cp1252", "cp1254")
_OTHER = ("cp874", "cp932", "cp949", "cp1251", "cp1253", "cp1255", "cp1256", "gb18030", "big5hkscs")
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
    if _is_mostly_utf8(sample):
        return _UTF8
    import chardet

    evidence, candidates = _evidence(sample)
    guesses = chardet.detect_all(
        evidence, ignore_threshold=True, include_encodings=candidates, compat_names=False
    )
    best = max(guesses, key=lambda guess: guess["confidence"] * _ODDS.get(guess["encoding"], 1))
    return best["encoding"] or _UTF8


def _is_mostly_utf8(sample: bytes) -> bool:
    """One broken byte must be an error: chardet would pick a code page and garble every accent."""
    # The sample may end in the middle of a character.
    text = codecs.getincrementaldecoder(_UTF8)("replace").decode(sample)
    beyond_ascii = len(text) - len(text.encode("ascii", errors="ignore"))
    is_marked = sample.startswith(codecs.BOM_UTF8)
    return is_marked or ("\0" not in text and beyond_ascii >= 2 * text.count("\ufffd"))


def _evidence(sample: bytes) -> tuple[bytes, tuple[str, ...]]:
    """Return the part of the sample that tells encodings apart, and those that could fit it."""
    if b"\0" in sample or sample in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return sample, (*_WIDE, *_LATIN, "utf-8")
    # chardet judges by language. Repeated names, and the English header, would drown the rest.
    words = dict.fromkeys(re.findall(rb"[@-\xff]+", sample))
    if re.search(rb"[\x80-\xff]{3}", sample):  # Rare in a Latin script, and the rule in others.
        return b" ".join(word for word in words if not word.isascii()), (*_LATIN, *_OTHER)
    return b" ".join(words), _LATIN


def read_head(path: Path, encoding: str, characters: int) -> str:
    """Return the start of the file."""
    with _naming_the_bad_line(path, encoding), path.open(encoding=encoding) as file:
        return file.read(characters)


def read_blocks(path: Path, encoding: str) -> Iterator[bytes]:
    """Yield the file in blocks of whole lines, each of which ends in a line feed."""
    with _naming_the_bad_line(path, encoding), path.open("rb") as file:
        chunks: Iterable[bytes] = iter(partial(file.read, BLOCK_BYTES), b"")
        if encoding != _UTF8:
            chunks = map(str.encode, codecs.iterdecode(chunks, encoding))
        for block in _whole_lines(chunks):
            pa.array([block], pa.binary()).cast(pa.string())  # Checks UTF-8 faster than decode().
            yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        # A carriage return at the very end may be the first half of a line end.
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        if end:
            yield data[:end]
        rest = data[end:]
        if len(rest) > quoting.MAX_RECORD_BYTES:
            raise quoting.RecordTooLongError
    if rest:
        yield rest + b"\n"


@contextmanager
def _naming_the_bad_line(path: Path, encoding: str) -> Generator[None]:
    try:
        yield
    except (UnicodeError, pa.ArrowInvalid) as error:
        raise RefusedError(
            f"{path}, line {_first_undecodable_line(path, encoding)}: cannot decode it as "
            f"{encoding.removesuffix('-sig')}, the encoding of the file's start. "
            "Save the file as CSV UTF-8."
        ) from error


def _first_undecodable_line(path: Path, encoding: str) -> int:
    with (
        path.open(encoding=encoding, errors="replace") as marked,
        path.open(encoding=encoding, errors="ignore") as dropped,
    ):
        lines = enumerate(zip_longest(marked, dropped), start=1)
        return next(number for number, (one, other) in lines if one != other)
