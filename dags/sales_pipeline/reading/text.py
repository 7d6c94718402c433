"""A file's bytes as UTF-8 with line feeds, whatever it was saved with."""

import codecs
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path

import chardet
import pyarrow as pa

from sales_pipeline.errors import RefusedError
from sales_pipeline.reading import quoting

BLOCK_BYTES = 2_000_000

_UTF8 = "utf-8-sig"
_SAMPLE_BYTES = 200_000
# What spreadsheets write today. With every known encoding in the draw, one curly
# apostrophe is enough to make a Windows file pass for Mac Roman.
_ENCODINGS = (
    *("ascii", "utf-8", _UTF8, "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "cp932", "cp949", "gb18030", "big5hkscs"),
)


def encoding_of(path: Path) -> str:
    """Name the file's encoding, judged by its start."""
    if not path.is_file():
        raise RefusedError(f"There is no file {path}. Check the path.")
    try:
        with path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES + 1)  # So that chardet knows of the cut.
    except PermissionError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror}.") from error
    # chardet weighs only the first 16 kB, where the rows may all be plain ASCII.
    first = re.search(rb"[\x80-\xff]", sample[:_SAMPLE_BYTES])
    start = first.start() // 64 * 64 if first else 0
    name = chardet.detect(
        sample[start:],
        max_bytes=_SAMPLE_BYTES - start,
        include_encodings=_ENCODINGS,
        compat_names=False,
    )["encoding"]
    return _UTF8 if name in (None, "ascii", "utf-8") else name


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
