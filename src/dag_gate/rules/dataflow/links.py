"""Who reads whose XComs, whether in Python, in Jinja or through an argument."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from dag_gate.model.dags import Dag, Task
from dag_gate.model.dataflow import RETURN_KEY, Shape, Usage, Use, XComPull
from dag_gate.names import Names
from dag_gate.spelling import did_you_mean

# Keys that Airflow itself pushes for any operator.
_AIRFLOWS_KEYS = ("_link_*", "skipmixin_key")


@dataclass(frozen=True)
class Link:
    """One task's read of another's XCom in the same run."""

    consumer: Task
    producer: Task
    pull: XComPull
    is_argument: bool
    """The value is passed as an argument, which also makes the consumer wait for it."""

    @property
    def gathers(self) -> bool:
        """Tell whether the consumer gets the values of all the producer's instances at once."""
        left_group = self.producer.in_mapped_group and not self.consumer.in_mapped_group
        return self.producer.is_mapped or left_group

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """Return the shapes that the value may have, or none unless all are known."""
        outputs, key = self.producer.dataflow.outputs, self.pull.key
        is_one_of_many = outputs.repeats or self.producer.in_mapped_group
        if is_one_of_many and self.producer.group != self.consumer.group:
            return ()
        pushes = [push for push in outputs.pushes if key and fnmatchcase(key, push.key)]
        if key == RETURN_KEY and not pushes:
            return outputs.shapes if outputs.stores_result else ()
        is_sure = outputs.all_pushes_known and not outputs.multiple_outputs
        is_sure = is_sure and key != RETURN_KEY and all(push.shapes for push in pushes)
        return tuple(shape for push in pushes for shape in push.shapes) if is_sure else ()

    @property
    def uses(self) -> tuple[Use, ...]:
        """Return what the consumer does with the value."""
        item = self.pull.item
        return (Use(Usage.KEY, self.pull.location, item),) if item else self.pull.uses


def pulls_of(task: Task, dag: Dag) -> Iterator[XComPull]:
    """Yield the task's calls of `xcom_pull` that look into its own run."""
    for pull in (*task.dataflow.pulls, *task.templates.pulls):
        if not pull.other_run and pull.dag_id in (None, dag.dag_id):
            yield pull


def links_of(dag: Dag) -> Iterator[Link]:
    """Yield every read of an XCom of a task that exists."""
    for task in dag.tasks.values():
        for pull in pulls_of(task, dag):
            for task_id in pull.task_ids or ():
                if task_id in dag.tasks:
                    yield Link(task, dag.tasks[task_id], pull, is_argument=False)
        for given in task.dataflow.references:
            if given.task_id in dag.tasks:
                at = task.argument_locations.get(given.place[-1]) or task.location_of(
                    given.place[0]
                )
                pull = XComPull(at, (given.task_id,), given.key, uses=given.uses)
                yield Link(task, dag.tasks[given.task_id], pull, is_argument=True)


def returned_keys(task: Task) -> set[str] | None:
    """Return the keys of the dictionaries that a task returns, if they are all known."""
    outputs = task.dataflow.outputs
    if outputs.returns_nothing:
        return set()
    if not outputs.shapes or any(it.is_mapping and it.keys is None for it in outputs.shapes):
        return None
    return {key for shape in outputs.shapes for key in shape.keys or ()}


def pushed_keys(task: Task) -> set[str] | None:
    """Return globs for the keys that a task pushes beside its result, if they are all known."""
    outputs = task.dataflow.outputs
    unpacked = returned_keys(task) if outputs.multiple_outputs else set[str]()
    if not outputs.all_pushes_known or unpacked is None:
        return None
    return {push.key for push in outputs.pushes} | unpacked


def never_pushes(task: Task, key: str) -> bool:
    """Tell whether it is sure that the task's code pushes nothing under a key."""
    keys = pushed_keys(task)
    # Code that was not read may push any key, but hardly a misspelling of Airflow's own.
    if keys is None and key != RETURN_KEY and Names([RETURN_KEY]).meant_by(key):
        keys = {push.key for push in task.dataflow.outputs.pushes}
    return keys is not None and not any(
        key == pattern or fnmatchcase(key, pattern) for pattern in (*keys, *_AIRFLOWS_KEYS)
    )


def id_advice(wrong: str, known: Iterable[str], otherwise: str) -> str:
    """Return the fix for an id that does not exist, which often just lacks its group's prefix."""
    ids = sorted(known)
    if prefixed := next((it for it in ids if fnmatchcase(it, f"*.{wrong}")), None):
        return f"Write {prefixed!r}: the ids in a task group start with the group's id."
    return did_you_mean(wrong, ids, otherwise)
