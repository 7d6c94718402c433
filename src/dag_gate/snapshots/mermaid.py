"""A task graph as a Mermaid flowchart."""

import re
from collections import defaultdict
from collections.abc import Iterator

from dag_gate.model.dags import Dag, Task
from dag_gate.snapshots.graphs import task_flags

# Mermaid reads a label as Markdown, where an underscore counts only at the edge of a word.
_SYNTAX = re.compile(r"[^\w .,()-]|(?<![^\W_])_|_(?![^\W_])")


def flowchart(dag: Dag) -> str:
    """Return the chart, with a subgraph per task group."""
    # Nodes are numbered, because a task id may be one of Mermaid's keywords.
    nodes = {task_id: f"t{index}" for index, task_id in enumerate(sorted(dag.tasks))}
    groups = sorted(dag.groups, key=lambda group: group.group_id)
    members: defaultdict[str | None, list[str]] = defaultdict(list)
    for task_id, node in nodes.items():
        members[dag.tasks[task_id].group].append(f'{node}["{_task_label(dag.tasks[task_id])}"]')

    def contents(parent: str | None, indent: str) -> Iterator[str]:
        yield from (indent + member for member in members[parent])
        for index, group in enumerate(groups):
            if group.parent == parent:
                label = _literal(f"{group.label} (mapped)" if group.is_mapped else group.label)
                yield f'{indent}subgraph g{index}["{label}"]'
                yield from contents(group.group_id, indent + "    ")
                yield f"{indent}end"

    edges = (f"    {nodes[before]} --> {nodes[after]}" for before, after in sorted(dag.edges))
    return "\n".join(["flowchart LR", *contents(None, "    "), *edges])


def _task_label(task: Task) -> str:
    notes = [*task_flags(task)]
    if task.trigger_rule != "all_success" and not task.is_teardown:
        notes.append(task.trigger_rule)
    return _literal(f"{task.task_id} ({', '.join(notes)})" if notes else task.task_id)


def _literal(text: str) -> str:
    return _SYNTAX.sub(lambda match: f"#{ord(match[0])};", text)
