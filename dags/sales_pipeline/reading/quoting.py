"""Split lines into fields, and notice a quote that is never closed."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from sales_pipeline.errors import RefusedError

MAX_RECORD_BYTES = 12_000_000

# The module's own limit is far lower, and its error names no line.
csv.field_size_limit(max(csv.field_size_limit(), 3 * MAX_RECORD_BYTES))


class RecordTooLongError(Exception):
    """A record is longer than MAX_RECORD_BYTES."""


def split(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    """Yield the fields of each record, taking no more lines than it needs."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def split_with_source(
    lines: Iterable[str], separator: str
) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the fields of each record with the lines that they came from."""
    source: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        # With an empty line after it, a quote that is open on the last line spans two.
        for line in chain(lines, [""]):
            size = size + len(line) if source else len(line)
            if size > MAX_RECORD_BYTES:
                raise RecordTooLongError
            source.append(line)
            yield line

    for fields in split(feed(), separator):
        yield fields, source
        source = []


def check_quotes(source: list[str], separator: str, path: Path, line: int) -> None:
    """Tell a value with line breaks from an open quote that has swallowed other rows."""
    if len(source) == 1:
        return
    try:
        next(split(source, separator, strict=True))
    except csv.Error as error:
        raise RefusedError(
            f"{path}, line {line}: a quote is opened and never closed. "
            'Close it, and write "" for a quote inside a value.'
        ) from error
