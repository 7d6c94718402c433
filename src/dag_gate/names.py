"""Telling a slip in a name from the name of a sibling.

`orders_eu` and `orders_us`, or `load_2025` and `load_2026`, are siblings. `order_load` and
`Orders-Load` are slips of `orders_load`. Only a slip is evidence that a missing name is a mistake.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

# Words that people add or leave out without meaning another thing.
_FILLERS = {"dag", "py", "pipeline", "workflow", "job", "asset", "dataset"}
_SYNONYMS = {"s3a": "s3", "s3n": "s3", "gcs": "gs", "postgresql": "postgres"}
# Words that tell two things apart, unless one of the two is left waiting for the other.
_QUALIFIERS = {"new", "daily", "nightly", "etl", "csv", "json", "jsonl", "parquet", "gz"}
_SHORTEST_TYPO = 4


def words(name: str) -> list[str]:
    """Split a name, in any case style, into lower-case words and numbers."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]


def mentions(task_id: str, stems: str) -> bool:
    """Tell whether a word of a task's own name starts with one of the space-separated stems.

    A stem that ends in a full stop is a whole word: `log.` is not in `logistics`.
    """
    prefixes = tuple(stems.split())
    return any(f"{word}.".startswith(prefixes) for word in words(task_id.rpartition(".")[2]))


class Names:
    """Known names, indexed so that a search does not grow with their number."""

    def __init__(self, known: Iterable[str], unclaimed: Iterable[str] = ()) -> None:
        """`unclaimed` are those of the names that nothing refers to, though something should."""
        self._known = known
        self._unclaimed = unclaimed

    def meant_by(self, name: str) -> list[str]:
        """Return the known names that an unknown one is a slip of."""
        written = _essence(name)
        near = {known for key in _keys(written) for known in self._by_key.get(key, ())}
        slips = [known for known in near if _is_slip(written, _essence(known))]
        unclaimed = self._by_core.get(_core(name), [])
        return sorted(slips or (known for known in unclaimed if not _both_differ(name, known)))

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = defaultdict(list)
        for known in self._known:
            for key in _keys(_essence(known)):
                index[key].append(known)
        return index

    @cached_property
    def _by_core(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = defaultdict(list)
        for known in self._unclaimed:
            index[_core(known)].append(known)
        return index


def _essence(name: str) -> list[str]:
    scheme, mark, rest = name.partition("://")
    parts = words(_SYNONYMS.get(scheme, scheme) + mark + rest)
    return [word for word in parts if word not in _FILLERS] or parts


def _singular(parts: list[str]) -> list[str]:
    return [
        re.sub(r"(?<=...)(ies|es|s|e|y)$", "", word) if word.isalpha() else word for word in parts
    ]


def _keys(parts: list[str]) -> set[str]:
    """Two names share a key if they are one letter, a plural or the order of words apart."""
    joined = "".join(parts)
    shortened = (joined[:at] + joined[at + 1 :] for at, sign in enumerate(joined) if sign.isalpha())
    return {joined, " ".join(sorted(_singular(parts))), *shortened}


def _is_slip(written: list[str], known: list[str]) -> bool:
    if [word for word in written if word.isdigit()] != [word for word in known if word.isdigit()]:
        return False
    if "".join(written) == "".join(known) or _singular(written) == _singular(known):
        return True
    if sorted(written) == sorted(known):
        # Only a verb moves freely: `s3_to_gcs` and `usd_eur` have siblings in the other order.
        return "to" not in written and mentions("_".join(written), "load export import sync build")
    pairs = [pair for pair in zip(written, known, strict=False) if pair[0] != pair[1]]
    return len(written) == len(known) and len(pairs) == 1 and _is_typo(*pairs[0])


def _is_typo(one: str, other: str) -> bool:
    """Tell whether a letter was dropped, swapped with the next, or replaced inside a long word."""
    short, long = sorted((one, other), key=len)
    if len(long) < _SHORTEST_TYPO:
        return False
    if len(short) < len(long):
        return any(long[:at] + long[at + 1 :] == short for at in range(1, len(long)))
    wrong = [at for at in range(len(long)) if short[at] != long[at]]
    if len(wrong) == 1:
        return 1 < wrong[0] < len(long) - 1 and len(long) > _SHORTEST_TYPO + 1
    return len(wrong) == 2 and wrong[1] == wrong[0] + 1 and sorted(short) == sorted(long)


def _core(name: str) -> str:
    """Return a name without its scheme, version, format and other qualifiers."""
    bare = re.sub(r"^\w+://|[\W_]v\d+(?![^\W_])", " ", name)
    return " ".join(word for word in _essence(bare) if word not in _QUALIFIERS)


def _both_differ(one: str, other: str) -> bool:
    """Tell whether each name has a scheme or a version of its own, which makes them siblings."""
    found = ([re.findall(part, name) for name in (one, other)] for part in (r"^\w+://", r"v\d+"))
    return any(first and second and first != second for first, second in found)
