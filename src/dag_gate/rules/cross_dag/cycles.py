"""Finding cycles without recursion."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def level_cycles(
    edges: Mapping[Node, Mapping[Node, float]], starts: Iterable[Node]
) -> Iterator[list[Node]]:
    """Yield cycles whose weights add up to 0, each from one of `starts`, and no two that meet."""
    remaining = _on_or_between_cycles(edges)
    for start in starts:
        if start in remaining and (cycle := _cycle_from(start, edges, remaining)):
            yield cycle
            remaining -= set(cycle)


def _on_or_between_cycles(edges: Mapping[Node, Mapping[Node, float]]) -> set[Node]:
    reverse: dict[Node, list[Node]] = {}
    for node, targets in edges.items():
        for target in targets:
            reverse.setdefault(target, []).append(node)
    remaining = set(edges)
    for graph in (edges, reverse):
        sorter = TopologicalSorter(graph)
        with suppress(CycleError):  # The sorter still hands out all that no cycle holds up.
            sorter.prepare()
        while free := sorter.get_ready():
            remaining.difference_update(free)
            sorter.done(*free)
    return remaining


def _cycle_from(
    start: Node, edges: Mapping[Node, Mapping[Node, float]], allowed: set[Node]
) -> list[Node] | None:
    came_from = {start: start}
    pending = deque([(start, 0.0)])
    while pending:
        node, total = pending.popleft()
        for target, weight in edges[node].items():
            if target == start and total + weight == 0:
                cycle = [node]
                while cycle[-1] != start:
                    cycle.append(came_from[cycle[-1]])
                return cycle[::-1]
            if target in allowed and target not in came_from:
                came_from[target] = node
                pending.append((target, total + weight))
    return None
