"""Colour and progress, in plain escape codes: importing rich would slow a cached check."""

import os
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from enum import StrEnum
from typing import TextIO

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_CLEAR_LINE = "\r\x1b[K"


class Style(StrEnum):
    """Select Graphic Rendition parameters."""

    BOLD = "1"
    DIM = "2"
    RED = "1;31"
    GREEN = "1;32"
    YELLOW = "1;33"


def paint(text: str, style: Style, colour: bool) -> str:
    """Return the text in a style, or unchanged if colour is off."""
    return f"\x1b[{style}m{text}\x1b[0m" if colour else text


def wants_colour(stream: TextIO) -> bool:
    """Tell whether to colour this stream. `NO_COLOR` wins over `FORCE_COLOR`."""
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or _is_terminal(stream)


@contextmanager
def progress_line(stream: TextIO) -> Generator[Callable[[int, int], None]]:
    """Give a function that shows files done out of all, once a check proves to be long."""
    next_draw = time.monotonic() + _QUIET_SECONDS
    drawn = False

    def draw(done: int, total: int) -> None:
        nonlocal next_draw, drawn
        if time.monotonic() >= next_draw and _is_terminal(stream):
            print(f"{_CLEAR_LINE}Checking files: {done:,} of {total:,}", end="", file=stream)
            stream.flush()
            next_draw, drawn = time.monotonic() + _REDRAW_SECONDS, True

    try:
        yield draw
    finally:
        if drawn:
            print(_CLEAR_LINE, end="", file=stream, flush=True)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
