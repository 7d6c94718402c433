"""Which tasks are skipped for each way that a DAG's branches can go."""

from collections import defaultdict

from dag_gate.model.dags import Dag, Task
from dag_gate.rules.graph.flow import bits, group_members, inherit, is_branch, spread_skips, union


class Choices:
    """Each way of each branch is one bit. A spare bit follows the ways of every branch."""

    def __init__(self, dag: Dag, branches: list[Task]) -> None:
        self._groups = group_members(dag)
        self._branch_at: dict[int, Task] = {}
        self._lowest = self._spares = 0
        self._next = 1
        self.chosen: dict[str, int] = defaultdict(int)
        """The ways in which a branch names the task."""
        self.passed_over: dict[str, int] = defaultdict(int)
        """The ways in which a branch itself skips the task."""

        marks = bits(branches)
        below = inherit(dag, marks)
        known: dict[str, int] = {}
        for branch in branches:
            # Airflow never skips an option that comes after the chosen one.
            heads = [
                option
                for option in branch.downstream
                if not marks[branch.task_id]
                & union(below, (up for up in dag.tasks[option].upstream if up != branch.task_id))
            ]
            known[branch.task_id] = self._add(branch, heads)
        self.followed = inherit(dag, self.chosen)
        """The ways in which a branch names the task, or one before it."""
        for branch in branches:
            for option in branch.downstream:
                if dag.tasks[option].trigger_rule != "always":
                    self.passed_over[option] |= known[branch.task_id] & ~self.followed[option]
        self.skipped = spread_skips(dag, self.passed_over)
        """The ways in which the task is skipped, for whatever reason."""

    def covered(self, ways: int) -> int:
        """Return the spare bits of the branches that have all their ways among these."""
        return (ways + self._lowest) & self._spares

    def touched(self, ways: int) -> int:
        """Return the spare bits of the branches that have any of their ways among these."""
        return self._spares & ~self.covered(~ways & (self._spares - self._lowest))

    def branch_of(self, ways: int) -> Task:
        """Return the branch that the highest of these bits belongs to."""
        return self._branch_at[ways.bit_length()]

    def _add(self, branch: Task, heads: list[str]) -> int:
        """Lay out the bits of a branch, and return those of the ways whose choice is known."""
        outcomes, complete = self._outcomes(branch)
        if not complete and len(heads) == 1:
            outcomes |= {(option,) for option in branch.downstream}
        self._lowest |= self._next
        known = 0
        for outcome in sorted(outcomes):
            way = self._take(branch)
            known |= way
            for option in outcome:
                self.chosen[option] |= way
        if not complete:
            # All that is sure of an unknown choice is that it leaves something out.
            for option in heads:
                self.passed_over[option] |= self._take(branch)
            if branch.dataflow.branching and branch.dataflow.branching.may_choose_all:
                self._take(branch)  # A computed list need not even do that.
        self._spares |= self._take(branch)
        return known

    def _take(self, branch: Task) -> int:
        bit, self._next = self._next, self._next << 1
        self._branch_at[bit.bit_length()] = branch
        return bit

    def _outcomes(self, branch: Task) -> tuple[set[tuple[str, ...]], bool]:
        """Return the known sets of options that can be followed, and whether those are all."""
        named = branch.control.branch_outcomes
        complete = bool(named)
        if branching := branch.dataflow.branching:
            named = [[choice.value for choice in outcome] for outcome in branching.outcomes]
            complete = branching.complete
        options = set(branch.downstream)
        outcomes: set[tuple[str, ...]] = set()
        for names in named:
            picks = [options.intersection(self._groups.get(name, [name])) for name in names]
            if all(picks):
                outcomes.add(tuple(sorted(option for pick in picks for option in pick)))
            else:
                complete = False  # The wrong name is another rule's finding.
        # A branch with one fixed answer is a switch that someone flips by hand.
        return outcomes, complete and len(outcomes) > 1


def choices_of(dag: Dag) -> Choices | None:
    """Analyse the DAG's branches, if it has any that choose between tasks."""
    branches = [
        task
        for task in dag.tasks.values()
        if is_branch(task)
        and len(task.downstream) > 1
        and not task.is_mapped
        and not task.is_a("LatestOnlyOperator")
    ]
    return Choices(dag, branches) if branches else None
