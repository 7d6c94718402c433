"""A parse on another day, with other luck and another order of sets."""

import ast
import builtins
import opcode
import re
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from importlib import import_module
from types import CodeType
from typing import Any

from dag_gate._airflow.deferred_imports import standing_in
from dag_gate.collect.sources import read_source
from dag_gate.collect.watching.compiling import compile_user_code
from dag_gate.model.findings import Location
from dag_gate.model.loading import Drift

_LATER = timedelta(days=400, hours=1, minutes=1, seconds=1)  # also the weekday changes
_CLOCK = {
    *("now", "utcnow", "today", "yesterday", "tomorrow"),
    *("time", "time_ns", "localtime", "gmtime", "ctime"),
}
_CHANCE = {
    *("random", "randint", "randrange", "choice", "choices", "sample", "shuffle", "uniform"),
    *("getrandbits", "randbelow", "urandom", "token_hex", "token_urlsafe"),
    *("uuid1", "uuid4", "uuid7", "getpid", "id", "hash", "monotonic", "perf_counter"),
    *("mkdtemp", "mkstemp", "mktemp", "NamedTemporaryFile", "TemporaryDirectory"),
}
_SET_MAKERS = {"set", "frozenset", "keys", "union", "intersection", "difference"}
_SUSPECT_NAMES = _CLOCK | _CHANCE | _SET_MAKERS
_SET_OPERATORS = (ast.BitOr, ast.BitAnd, ast.BitXor, ast.Sub)
_FEW_OUTCOMES = re.compile(
    r"\A[\w.]*(rand|choice|sample|shuffle)|weekday|_of_week|\.(hour|day|month)\b"
)
_HOOK = "__dag_gate_seen__"

Site = tuple[str, int, int]
"""An expression's file, line and column."""


def may_vary(code: CodeType, run_later: Collection[CodeType]) -> bool:
    """Tell whether code mentions the clock, chance or a set outside the functions of tasks."""
    if code in run_later or code.co_name in ("execute", "poke"):
        return False
    return (
        not _SUSPECT_NAMES.isdisjoint(code.co_names)
        or opcode.opmap["BUILD_SET"] in code.co_code[::2]
        or any(
            type(value) is frozenset or (type(value) is CodeType and may_vary(value, run_later))
            for value in code.co_consts
        )
    )


def import_time_machine() -> Any:
    """Import time-machine without the pytest that it would bring along."""
    with standing_in("pytest", None):
        return import_module("time_machine")


class Variation:
    """Changes this process for good. `seen` holds the suspect expressions that then ran.

    Each `step` is a later date.
    """

    def __init__(self, step: int) -> None:
        self.seen: dict[Site, tuple[Drift, Location, str]] = {}
        self._suspects: dict[Site, tuple[Drift, str]] = {}
        import_time_machine().travel(datetime.now(UTC) + step * _LATER).start()
        setattr(builtins, _HOOK, self._see)
        compile_user_code(self._instrument)

    @property
    def read_clock(self) -> bool:
        """Whether the file asked for the time."""
        return any(drift is Drift.CLOCK for drift, _, _ in self.seen.values())

    @property
    def has_few_outcomes(self) -> bool:
        """Whether two parses may well agree by luck, as on a choice of two or on a weekday."""
        return any(
            _FEW_OUTCOMES.search(expression if drift is Drift.CHANCE else source.text)
            for drift, location, expression in self.seen.values()
            if drift is not Drift.SET_ORDER and (source := read_source(location.path))
        )

    def _see(self, value: Any, site: Site) -> Any:
        drift, expression = self._suspects[site]
        if drift is Drift.SET_ORDER:
            if type(value) not in _REVERSED:
                return value
            value = _REVERSED[type(value)](value)
        elif expression.startswith("hash(") and type(value) is int and abs(value) > 2**32:
            value = hash(str(value))  # only a hash that depends on the seed is this large
        self.seen.setdefault(site, (drift, Location(*site[:2]), expression))
        return value

    def _instrument(self, source: bytes, path: str) -> ast.AST:
        suspects = self._suspects

        class Wrapper(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> ast.AST:
                if isinstance(node, ast.pattern | ast.arg):  # which are not evaluated as written
                    return node
                if not (drift := _drift_of(node)):
                    return self.generic_visit(node)
                assert isinstance(node, ast.expr)
                site = (path, node.lineno, node.col_offset)
                text = ast.unparse(node)
                self.generic_visit(node)
                # `now().time()` starts where `now()` does, and the inner one is the source.
                if site in suspects and suspects[site][0] is not Drift.SET_ORDER:
                    return node
                suspects[site] = (drift, text)
                where: Any = site
                call = ast.Call(ast.Name(_HOOK, ast.Load()), [node, ast.Constant(where)], [])
                return ast.copy_location(call, node)

        return ast.fix_missing_locations(Wrapper().visit(ast.parse(source, path)))


def _drift_of(node: ast.AST) -> Drift | None:
    match node:
        case ast.Set() | ast.SetComp():
            return Drift.SET_ORDER
        case ast.BinOp(op=operator) if isinstance(operator, _SET_OPERATORS):
            return Drift.SET_ORDER
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments):
            is_formatted_now = (name, len(arguments)) == ("strftime", 1) and ast.unparse(
                node.func
            ) in ("time.strftime", "strftime")
            if is_formatted_now or (name in _CLOCK and not (name == "time" and arguments)):
                return Drift.CLOCK
            if name in _CHANCE:
                return Drift.CHANCE
            return Drift.SET_ORDER if name in _SET_MAKERS else None
        case _:
            return None


def _reversed_kind(kind: Any) -> type:
    """Return a kind of set that gives its members backwards, as another hash seed might."""

    def iterate(members: Any) -> Iterator[Any]:
        order = list(kind.__iter__(members))
        is_seed_free = all(isinstance(member, int | float) for member in order)
        return iter(order if is_seed_free else order[::-1])

    def show(members: Any) -> str:
        listed = f"{{{repr(list(members))[1:-1]}}}"
        return repr(kind()) if not members else listed if kind is set else f"frozenset({listed})"

    def pop(members: Any) -> Any:
        member = next(iter(members), None) if members else kind.pop(members)
        members.remove(member)
        return member

    methods = {"__iter__": iterate, "__repr__": show, "pop": pop}
    return type(kind.__name__, (kind,), methods | {"__module__": "builtins", "__slots__": ()})


_REVERSED = {kind: _reversed_kind(kind) for kind in (set, frozenset)}
