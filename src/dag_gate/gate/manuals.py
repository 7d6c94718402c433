"""The findings that the gate itself makes, and the manual of those and of every rule."""

import inspect
from collections.abc import Callable

from dag_gate.config import Config
from dag_gate.model.findings import Severity
from dag_gate.model.manuals import Family, Manual

NO_DAGS = "no-dags"
INVALID_WAIVER = "invalid-waiver"
STALE_WAIVER = "stale-waiver"
STALE_BASELINE_ENTRY = "stale-baseline-entry"
SNAPSHOT_CHANGED = "snapshot-changed"
SNAPSHOT_MISSING = "snapshot-missing"
SNAPSHOT_ORPHANED = "snapshot-orphaned"
SNAPSHOT_DAMAGED = "snapshot-damaged"

# By module of `dag_gate.rules`, in the order in which a DAG meets its mistakes.
_FAMILIES = {
    "loading": Family("Loading", "What keeps a DAG or a task from reaching Airflow."),
    "parsing": Family("Parsing", "What a DAG file does each time that Airflow parses it."),
    "graph": Family("Graph", "What one DAG's graph, schedule and settings mean."),
    "cross_dag": Family("Cross-DAG", "How DAGs wait for, trigger and feed each other."),
    "templates": Family("Templates", "Jinja templates, the context that they read, and params."),
    "dataflow": Family("Data flow", "What tasks hand to each other, and the code that they run."),
    "secrets": Family("Secrets", "Passwords, keys and tokens in plain text."),
    "style": Family("Style", "House style, which each team chooses for itself."),
}
_CUSTOM = Family("Your own", "The rules in the files that `custom-rules` names.")
_GATE = Family("The gate", "Faults in waivers, the baseline and snapshots, and an empty check.")

_TEXTS = {
    NO_DAGS: (
        "The check found no DAG.\n\n"
        "A gate that checked nothing fails. No waiver and no baseline can excuse this."
    ),
    INVALID_WAIVER: (
        "A waiver names no rule, or gives no reason.\n\n"
        "It waives nothing. Write it as `# dag-gate: ignore[rule-name] the reason`."
    ),
    STALE_WAIVER: (
        "A waiver matches no finding.\n\n"
        "Left in place, it would hide the next mistake on its line. "
        "`dag-gate check --tidy` removes it."
    ),
    STALE_BASELINE_ENTRY: (
        "An entry of the baseline matches no finding.\n\n"
        "Left in place, it would let the mistake come back. `dag-gate check --tidy` removes it."
    ),
    SNAPSHOT_CHANGED: (
        "A DAG's tasks, edges, schedule or trigger rules differ from its snapshot.\n\n"
        "If the change is meant, `dag-gate snapshot --update` records it for the reviewer to see."
    ),
    SNAPSHOT_MISSING: (
        "A DAG has no snapshot.\n\n"
        "No change to its graph would be noticed. `dag-gate snapshot --update` writes one."
    ),
    SNAPSHOT_ORPHANED: (
        "A snapshot's DAG is gone.\n\n"
        "If it was removed or renamed on purpose, `dag-gate snapshot --update` deletes the file."
    ),
    SNAPSHOT_DAMAGED: (
        "A file in the snapshot folder is not a readable snapshot.\n\n"
        "A bad merge is the usual cause. `dag-gate snapshot --update` writes it again."
    ),
}


def load_manuals(config: Config) -> dict[str, Manual]:
    """Return the manual of everything that can be reported, by family and name."""
    from dag_gate.rules.catalog import load_rules  # slow to import, and rarely needed

    manuals = [
        Manual(
            name, rule.severity, rule.manual, _family(rule.check), rule.opt_in, _options(rule.check)
        )
        for name, rule in load_rules(config).items()
    ]
    manuals += [Manual(name, Severity.ERROR, text, _GATE) for name, text in _TEXTS.items()]
    families = [*_FAMILIES.values(), _CUSTOM, _GATE]
    manuals.sort(key=lambda manual: (families.index(manual.family), manual.name))
    return {manual.name: manual for manual in manuals}


def _family(check: Callable[..., object]) -> Family:
    _, built_in, module = check.__module__.partition("dag_gate.rules.")
    return _FAMILIES[module.partition(".")[0]] if built_in else _CUSTOM


def _options(check: Callable[..., object]) -> dict[str, object]:
    return {
        name.replace("_", "-"): parameter.default
        for name, parameter in inspect.signature(check).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY and parameter.default is not parameter.empty
    }
