"""The rules of data/config.yaml, read and checked."""

import difflib
import reprlib
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import yaml

from sales_pipeline.errors import RefusedError

SALE_FIELDS = ("product", "price", "quantity")


@dataclass(frozen=True)
class Config:
    """What makes a row valid."""

    min_price: float
    max_quantity: int
    required_fields: list[str]
    product_prefix: str
    max_decimals: int

    @property
    def required_columns(self) -> list[str]:
        """The columns in which every row needs a value."""
        return list(dict.fromkeys(map(column_name, self.required_fields)))

    @property
    def columns(self) -> list[str]:
        """The columns that the file must have."""
        return list(dict.fromkeys([*SALE_FIELDS, *self.required_columns]))


def column_name(text: str) -> str:
    """Spell a column's name so that case and surrounding spaces do not matter."""
    return text.strip().casefold()


def _is_list_of_names(value: Any) -> bool:
    names = cast("list[object]", value)
    return type(value) is list and all(type(name) is str and name.strip() for name in names)


# These compare types, not instances: YAML reads `yes` as True, and a bool is an int.
_EXPECTED: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "min_price": (
        "a finite number, such as 10.0",
        lambda value: type(value) in (int, float) and abs(value) <= sys.float_info.max,
    ),
    "max_quantity": ("a whole number from 1 up", lambda value: type(value) is int and value >= 1),
    "required_fields": ("a list of column names, such as [product, price]", _is_list_of_names),
    "product_prefix": ("text, in quotes if need be", lambda value: type(value) is str),
    "max_decimals": ("a whole number from 0 up", lambda value: type(value) is int and value >= 0),
}


def read_config(path: Path) -> Config:
    """Return the file's rules, or refuse it with every mistake named."""
    try:
        with path.open("rb") as file:
            loader = yaml.SafeLoader(file)
            document = loader.get_single_node()
            if not isinstance(document, yaml.MappingNode):
                raise RefusedError(f"{path} needs a `key: value` line for {', '.join(_EXPECTED)}.")
            # Taken from the syntax tree, because a dict forgets that a key stood twice.
            keys = Counter(str(key.value) for key, _ in document.value)
            values = cast("dict[str, Any]", loader.construct_mapping(document, deep=True))
    except OSError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror}.") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise RefusedError(f"{path} is not valid YAML: {error}") from error
    if mistakes := list(_mistakes(keys, values)):
        raise RefusedError(f"{path}: {' '.join(mistakes)}")
    return Config(**values)


def _mistakes(keys: Counter[str], values: dict[str, Any]) -> Iterator[str]:
    for key, count in keys.items():
        if key not in _EXPECTED:
            near = difflib.get_close_matches(key.lower(), _EXPECTED, n=1)
            yield f"Unknown key {key!r}; " + (f"did you mean {near[0]}?" if near else "remove it.")
        elif count > 1:
            yield f"{key} is set {count} times; keep one."
    for key, (wanted, is_right) in _EXPECTED.items():
        if key not in values:
            yield f"{key} is missing; set it to {wanted}."
        elif not is_right(values[key]):
            yield f"{key} must be {wanted}, not {reprlib.repr(values[key])}."
