"""Find waiver comments in Python and template files, and the lines that each one covers."""

import io
import re
import tokenize
from contextlib import suppress
from dataclasses import dataclass, field

_WAIVER = re.compile(
    r"""
    (?P<opener> (?P<block> \{\#-? | /\* | <!-- ) | (?<!\{)\# | (?<!<!)-- | // )
    [ \t]* dag-gate: [ \t]* ignore \b [ \t]*
    (?: \[ (?P<rules> [^\]\r\n]* ) \] )?
    (?P<reason> .*? )
    (?(block) (?: -?\#\} | \*/ | --> ) | (?= [ \t]+\#[ \t] | [\r\n] | $ ) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BLANK = " \t\r\n\ufeff"
_OPENING = {"LPAR", "LSQB", "LBRACE", "FSTRING_START", "TSTRING_START"}
_CLOSING = {"RPAR", "RSQB", "RBRACE", "FSTRING_END", "TSTRING_END"}


@dataclass(frozen=True)
class Waiver:
    """A comment such as `# dag-gate: ignore[rule, other-rule] reason`."""

    line: int
    column: int
    rules: tuple[str, ...]
    has_reason: bool
    covers: range


@dataclass
class _Layout:
    """Where a Python file's comments start, and the lines that its strings and brackets span."""

    comment_columns: dict[int, int] = field(default_factory=dict[int, int])
    inside_strings: set[int] = field(default_factory=set[int])
    spans: list[tuple[int, int]] = field(default_factory=list[tuple[int, int]])

    def find_waiver(self, number: int, line: str) -> re.Match[str] | None:
        """Search a line's comment, or a line of SQL or Jinja in a long string, but not prose."""
        if number in self.comment_columns:
            return _WAIVER.search(line, self.comment_columns[number])
        match = _WAIVER.search(line) if number in self.inside_strings else None
        return match if match and match["opener"] != "#" else None


def find_waivers(content: bytes, *, is_python: bool) -> list[Waiver]:
    """Return the waivers in a file, those that are ill-formed included."""
    if b"dag-gate:" not in content.lower():
        return []
    lines = _lines(content)
    layout = _python_layout(content) if is_python else None
    waivers: list[Waiver] = []
    for number, line in enumerate(lines, start=1):
        if match := layout.find_waiver(number, line) if layout else _WAIVER.search(line):
            rules = tuple(dict.fromkeys((match["rules"] or "").lower().replace(",", " ").split()))
            has_reason = any(map(str.isalnum, match["reason"]))
            covers = _covered(lines, number, match, layout.spans if layout else [])
            waivers.append(Waiver(number, match.start(), rules, has_reason, covers))
    return waivers


def rewrite_waivers(content: bytes, kept_rules: dict[Waiver, list[str]]) -> bytes:
    """Return the file with these waivers naming these rules. One with none left is removed."""
    lines = _lines(content)
    for waiver, rules in kept_rules.items():
        line = lines[waiver.line - 1]
        if not (match := _WAIVER.match(line, waiver.column)):
            continue
        before, after = line[: match.start()], line[match.end() :]
        if rules:
            line = line[: match.start("rules")] + ", ".join(rules) + line[match.end("rules") :]
        elif not match["block"] or not after.strip():
            line = before.rstrip(" \t") + after
        else:
            line = before + after
        lines[waiver.line - 1] = line if line.strip(_BLANK) else ""
    return "".join(lines).encode(errors="surrogateescape")


def _lines(content: bytes) -> list[str]:
    return [line.decode(errors="surrogateescape") for line in content.splitlines(keepends=True)]


def _covered(
    lines: list[str], number: int, match: re.Match[str], spans: list[tuple[int, int]]
) -> range:
    """Return the line of code that a waiver is on or above, with what that line opens or closes."""
    code = number
    if not (match.string[: match.start()] + match.string[match.end() :]).strip(_BLANK):
        while code < len(lines):
            code += 1
            line = lines[code - 1].strip(_BLANK)
            if line and not line.startswith(match["opener"]):
                break
    starts = [start for start, end in spans if end == number]
    ends = [end for start, end in spans if start == code]
    return range(min([number, *starts]), max([code, *ends]) + 1)


def _python_layout(content: bytes) -> _Layout | None:
    layout = _Layout()
    opened: list[int] = []
    with suppress(tokenize.TokenError, SyntaxError, UnicodeError):
        for token in tokenize.tokenize(io.BytesIO(content).readline):
            kind, (line, column) = tokenize.tok_name[token.exact_type], token.start
            if kind == "COMMENT":
                layout.comment_columns[line] = column
            elif kind in _OPENING:
                opened.append(line)
            elif kind == "STRING" or (kind in _CLOSING and opened):
                start, end = line if kind == "STRING" else opened.pop(), token.end[0]
                layout.spans.append((start, end))
                if "STRING" in kind:
                    layout.inside_strings.update(range(start + 1, end))
        return layout
    return None
