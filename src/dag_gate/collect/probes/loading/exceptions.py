"""Reading exceptions."""

import textwrap
import traceback
from collections.abc import Iterator
from types import TracebackType


def steps(step: TracebackType | None) -> Iterator[TracebackType]:
    """Yield a traceback's entries, the outermost first."""
    while step:
        yield step
        step = step.tb_next


def chain_of(error: BaseException | None) -> list[BaseException]:
    """Return an exception and those that led to it."""
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def text_of(error: BaseException) -> str:
    """Return an exception's message on one short line, without cutting a word."""
    if type(error).__name__ == "ValidationError" and hasattr(error, "json_path"):
        return textwrap.shorten(vars(error)["message"], 400)
    shown = "".join(traceback.format_exception_only(error)).partition(": ")[2]
    return textwrap.shorten(shown[:10_000], 400).encode(errors="replace").decode()
