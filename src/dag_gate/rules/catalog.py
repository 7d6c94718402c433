"""All the rules that a project knows, and those that it runs."""

import importlib
import importlib.util
import inspect
import pkgutil
import sys
import traceback
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec

from dag_gate import rules
from dag_gate.config import Config
from dag_gate.errors import UsageError
from dag_gate.model.dags import Dag, DagFile, Project
from dag_gate.rules.registry import RULES, Rule
from dag_gate.spelling import did_you_mean


def load_rules(config: Config) -> dict[str, Rule]:
    """Return the built-in rules and the project's own, by name."""
    known = dict(built_in_rules())
    for path in config.custom_rules:
        for file in sorted(path.glob("*.py")) if path.is_dir() else [path]:
            for name, custom in _load_file(file).items():
                if name in known:
                    raise UsageError(f"{file}: there is already a rule {name!r}. Rename this one.")
                known[name] = custom
    return dict(sorted(known.items()))


def select_rules(known: Mapping[str, Rule], config: Config) -> list[Rule]:
    """Return the rules that are on, each with its options and the configuration filled in."""
    added = _matching(config.select, known, "select")
    ignored = _matching(config.ignore, known, "ignore")
    for name in config.rule_options.keys() - known.keys():
        raise _unknown(name, known, "rule-options")
    bound = [_bind(rule, config) for rule in known.values()]
    return [r for r in bound if r.name not in ignored and (r.name in added or not r.opt_in)]


@cache
def built_in_rules() -> dict[str, Rule]:
    """Import the rules that come with dag-gate, and return them by name."""
    for module in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."):
        importlib.import_module(module.name)
    return {n: r for n, r in RULES.items() if r.check.__module__.startswith(rules.__name__)}


def _load_file(file: Path) -> dict[str, Rule]:
    spec = importlib.util.spec_from_loader(f"dag_gate_custom_rules_{file.stem}", None)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(file)
    others = dict(RULES)
    RULES.clear()
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
        found = dict(RULES)
        subjects = {name: custom.subject for name, custom in found.items()}
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(file)
        ]
        where = f"{file}:{lines[-1]}" if lines else file
        reason = f"{type(error).__name__}: {error}"
        raise UsageError(f"{where}: the custom rules cannot be loaded. {reason}") from error
    finally:
        RULES.clear()
        RULES.update(others)
    for name, subject in subjects.items():
        if subject not in (Dag, DagFile, Project):
            raise UsageError(
                f"{file}: annotate the first parameter of {name!r} as Dag, DagFile or Project."
            )
    return found


def _matching(patterns: Iterable[str], known: Mapping[str, Rule], key: str) -> set[str]:
    names: set[str] = set()
    for pattern in patterns:
        matches = {name for name in known if pattern == "ALL" or fnmatchcase(name, pattern)}
        if not matches:
            raise _unknown(pattern, known, key)
        names |= matches
    return names


def _unknown(name: str, known: Iterable[str], key: str) -> UsageError:
    fix = did_you_mean(name, known, otherwise="`dag-gate rules` lists them.")
    return UsageError(f"`{key}` names {name!r}, but there is no such rule. {fix}")


def _bind(rule: Rule, config: Config) -> Rule:
    parameters = inspect.signature(rule.check, eval_str=True).parameters
    options = {
        name.replace("_", "-"): parameter
        for name, parameter in parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY and name != "config"
    }
    values: dict[str, Any] = {"config": config} if "config" in parameters else {}
    where = f"[tool.dag-gate.rule-options.{rule.name}]"
    for key, value in config.rule_options.get(rule.name, {}).items():
        if not (option := options.get(key.replace("_", "-"))):
            listed = f"Its options are {', '.join(options)}." if options else "It has no options."
            raise UsageError(f"{where} has no key {key!r}. {did_you_mean(key, options, listed)}")
        wanted = Any if option.annotation is option.empty else option.annotation
        try:
            values[option.name] = msgspec.convert(value, wanted)
        except msgspec.ValidationError as error:
            raise UsageError(f"{where} {key}: {error}.") from error
    return Rule(rule.name, rule.severity, partial(rule.check, **values), rule.opt_in)
