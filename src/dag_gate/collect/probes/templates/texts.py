"""A string that a task holds, and the way back from a place in it to the user's own line."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from dag_gate.collect.context import ProbeContext
from dag_gate.collect.expressions import Written
from dag_gate.model.findings import Location

HOLE = "__computed__"
"""Stands for a part of a string that is only known at run time."""

_WORD = re.compile(r"\w+")
_RUN = re.compile(r"([{} ])(?=\1)")
_LEAST_CONTEXT, _MOST_CONTEXT = 3, 200


@dataclass(frozen=True)
class Text:
    """A string, and where each of its characters was written."""

    value: str
    locate: Callable[[int], Location]
    place: tuple[str, ...] = ()
    """The field, then the keys and indexes that lead to the string."""

    @classmethod
    def of_file(cls, value: str, path: str) -> "Text":
        """Return the contents of a template file."""
        return cls(value, lambda offset: Location(path, value.count("\n", 0, offset) + 1))

    def location_of(self, word: str, line: int) -> Location:
        """Return where a word stands in a Jinja tag, given the line that Jinja names."""
        start = sum(len(row) + 1 for row in self.value.split("\n")[: line - 1])
        offsets = [at for at in _occurrences(word, self.value) if at >= start]
        in_tags = (at for at in offsets if self._is_in_tag(at))
        return self.locate(next(in_tags, offsets[0] if offsets else start))

    def _is_in_tag(self, offset: int) -> bool:
        opened, closed = (
            max(self.value.rfind(mark, 0, offset) for mark in marks)
            for marks in (("{{", "{%"), ("}}", "%}"))
        )
        return opened > closed


class Literals:
    """The string literals that the arguments of a task or a DAG may be made of."""

    def __init__(self, owner: Any, context: ProbeContext) -> None:
        self._owner = owner
        self._context = context

    def text(self, value: str, place: tuple[str, ...], near: Written | None = None) -> Text:
        """Return a string that is found at a place in the arguments, or near an expression."""
        return Text(value, partial(self._locate, value, place, near), place)

    def _locate(
        self, value: str, place: tuple[str, ...], near: Written | None, offset: int
    ) -> Location:
        origin = self._context.origin(self._owner)
        own = [near] if near else [origin.written[at] for at in place[:2] if at in origin.written]
        words = list(_WORD.finditer(value))
        if words:
            word = next((word for word in words if word.end() > offset), words[-1])
            for expressions in (own, origin.written.values()):
                if found := _best_match(word, self._literals_in(expressions)):
                    return found
            if found := _best_match(word, self._all_literals()):
                return found
        return own[0].location if own else origin.location

    def _literals_in(self, expressions: Iterable[Written]) -> Iterator[Written]:
        follow = self._context.origin(self._owner).follow
        pending = list(expressions)[::-1]
        seen: set[ast.AST] = set()
        while pending:
            written = pending.pop()
            if written.node in seen:
                continue
            seen.add(written.node)
            if isinstance(written.node, ast.Constant | ast.JoinedStr):
                yield written
            if isinstance(written.node, ast.Name | ast.Attribute):
                pending.append(follow(written))
            if not isinstance(written.node, ast.Constant):
                pending += [Written(written.source, part) for part in _parts(written.node)][::-1]

    def _all_literals(self) -> Iterator[Written]:
        for path in self._context.modules:
            if source := self._context.source(path):
                for node in source.nodes:
                    if isinstance(node, ast.Constant | ast.JoinedStr) and not isinstance(
                        source.parent(node), ast.Expr | ast.JoinedStr
                    ):
                        yield Written(source, node)


def literal_text(node: ast.AST) -> str:
    """Return the text of a string literal, with a hole for each field of an f-string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(literal_text(part) or HOLE for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _parts(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.keyword):
            yield child.value
        elif isinstance(child, ast.expr) and not (
            isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)
        ):
            yield child


def _occurrences(word: str, text: str) -> list[int]:
    """Return where a word stands alone in a text."""
    return [match.start() for match in _WORD.finditer(text) if match[0] == word]


def _best_match(word: re.Match[str], literals: Iterable[Written]) -> Location | None:
    """Find the literal in which the word has the most of its surroundings."""
    candidates = [
        (literal, count, text, at)
        for literal in literals
        if word[0] in (text := literal_text(literal.node))
        for count, at in enumerate(_occurrences(word[0], text))
    ]
    wanted = _surroundings(word.string, word.start(), word.end())
    best: tuple[Written, int] | None = None
    most = (min(_LEAST_CONTEXT, len(wanted[0] + wanted[1])), -1)
    for literal, count, text, at in candidates:
        shared = list(map(_shared_length, wanted, _surroundings(text, at, at + len(word[0]))))
        score = (shared[0] + shared[1], shared[2] + shared[3])
        if score > most:
            best, most = (literal, count), score
    return _line_of(word[0], *best) if best else None


def _surroundings(text: str, start: int, end: int) -> list[str]:
    """Return the text to either side, outwards: first loosely, and then exactly."""
    sides = [text[max(start - _MOST_CONTEXT, 0) : start][::-1], text[end : end + _MOST_CONTEXT]]
    # `format` and `dedent` change the length of runs of braces and of spaces.
    return [*(_RUN.sub("", side) for side in sides), *(f"{side}\0" for side in sides)]


def _shared_length(one: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _line_of(word: str, literal: Written, count: int) -> Location:
    """Return the line of a word's n-th occurrence in a literal that may span many lines."""
    first = literal.location
    last = literal.node.end_lineno or first.line
    if last > first.line:
        rows = list(literal.source.lines[first.line - 1 : last])
        rows[0] = rows[0][literal.node.col_offset :]
        for number, row in enumerate(rows, start=first.line):
            count -= len(_occurrences(word, re.sub(r"\\[nt]|^\s*#.*", " ", row)))
            if count < 0:
                return Location(first.path, number)
    return first
