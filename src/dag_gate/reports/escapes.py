"""Keep users' text from acting on whatever displays it."""

import re

_BEYOND_PLAIN_ASCII = re.compile(r"[^ -~]")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def printable(text: str, keep: str = "") -> str:
    """Spell out control, bidirectional and other invisible characters, except those to `keep`."""

    def spell(match: re.Match[str]) -> str:
        character = match[0]
        return character if character.isprintable() or character in keep else ascii(character)[1:-1]

    return _BEYOND_PLAIN_ASCII.sub(spell, text)


def markdown(text: str) -> str:
    """Return Markdown that shows exactly this text, and fits in one table cell."""
    return _PUNCTUATION.sub(r"\\\g<0>", printable(text, keep="\n")).replace("\n", "<br>")
