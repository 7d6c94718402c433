"""From an exception to its cause and the user's line that must change."""

import ast
import graphlib
import inspect
import pkgutil
import re
import sys
import textwrap
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import TracebackType
from typing import Any

from dag_gate._airflow.parsing import Rejection, Stage
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.expressions import Frame
from dag_gate.collect.origins import Origin, frames_of
from dag_gate.collect.user_code import is_user_code
from dag_gate.model.findings import Location
from dag_gate.model.loading import Access, Cause, Failure, Resource

_CAUSES = {
    "SystemExit": Cause.EXIT,
    "AirflowTaskTimeout": Cause.TIMEOUT,
    "AirflowDagCycleException": Cause.CYCLE,
    "AirflowTimetableInvalid": Cause.SCHEDULE,
    "AirflowClusterPolicyViolation": Cause.POLICY,
}
_UNKNOWN_KEYWORD = re.compile(r"(?:unexpected keyword arguments? |\*\*kwargs: \{)'(\w+)'")
_NOT_FOUND = re.compile("VARIABLE_NOT_FOUND|CONNECTION_NOT_FOUND|isn't defined")


def describe_failure(
    rejection: Rejection, context: ProbeContext, accesses: Sequence[Access]
) -> Failure:
    """Return the facts of an import error."""
    error = rejection.error
    frames = [
        Frame(step.tb_frame.f_code, step.tb_lasti)
        for step in reversed(list(_steps(error.__traceback__)))
        if is_user_code(step.tb_frame.f_code.co_filename)
    ]
    location = frames[0].location if frames else Location(context.path, 1)
    kind = type(error).__name__
    failure = Failure(_CAUSES.get(kind, Cause.EXCEPTION), location, _text(error), kind)
    if rejection.stage is not Stage.IMPORT and rejection.dag:
        return _rejected_dag(failure, rejection, context)
    if isinstance(error, SyntaxError) and is_user_code(error.filename or ""):
        location = Location(error.filename or "", max(error.lineno or 1, 1))
        return replace(failure, location=location, message=error.msg)
    if isinstance(error, ImportError):
        return _missing_import(failure, error)
    for access in reversed(accesses):
        if access.location == location and _went_unanswered(access, failure):
            return replace(failure, cause=Cause.UNANSWERED)
    if failure.cause is Cause.EXCEPTION and frames:
        return _bad_argument(failure, frames, context)
    return failure


def _steps(step: TracebackType | None) -> Iterator[TracebackType]:
    while step:
        yield step
        step = step.tb_next


def _chain(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _text(error: BaseException) -> str:
    if type(error).__name__ == "ValidationError" and hasattr(error, "json_path"):
        return textwrap.shorten(vars(error)["message"], 400)
    shown = "".join(traceback.format_exception_only(error)).partition(": ")[2]
    return textwrap.shorten(shown[:10_000], 400).encode(errors="replace").decode()


def _went_unanswered(access: Access, failure: Failure) -> bool:
    if access.resource is Resource.NETWORK:
        return True
    return access.resource is not Resource.DATABASE and bool(_NOT_FOUND.search(failure.message))


def _missing_import(failure: Failure, error: ImportError) -> Failure:
    module = error.name or ""
    if named := re.match(r"cannot import name '(\w+)'", failure.message):
        known = [f"{module}.{name}" for name in dir(sys.modules.get(module))]
        message = re.sub(r" \(/[^)]*\)$", "", failure.message)
        return replace(
            failure, message=message, subject=f"{module}.{named[1]}", alternatives=tuple(known)
        )
    package = module.rpartition(".")[0]
    folders = getattr(sys.modules.get(package), "__path__", []) if package else sys.path
    # Another provider, or any library, is no respelling of one that is not installed.
    if package in ("", "airflow.providers"):
        folders = [folder for folder in folders if is_user_code(folder)]
    siblings = pkgutil.iter_modules(folders, f"{package}." if package else "")
    return replace(failure, subject=module, alternatives=tuple(found.name for found in siblings))


def _bad_argument(failure: Failure, frames: Sequence[Frame], context: ProbeContext) -> Failure:
    subject = context.constructions.latest()
    origin = context.origin(subject) if subject is not None else None
    if origin and origin.frames[:1] and not any(f.call is origin.frames[0].call for f in frames):
        origin = None  # it was finished before the error
    if called := _called_callable(failure, frames, origin):
        return called
    if unknown := _UNKNOWN_KEYWORD.search(failure.message):
        name = unknown[1]
        written = [
            frame.source.location(keyword)
            for frame in frames
            if frame.source and frame.call
            for keyword in frame.call.keywords
            if keyword.arg == name
        ]
        if origin:
            written.append(origin.argument_locations.get(name, failure.location))
        return replace(
            failure,
            location=written[0] if written else failure.location,
            message=f"unexpected keyword argument {name!r}",
            subject=name,
            alternatives=_parameters(subject.__class__) if origin else (),
        )
    if not origin:
        return failure
    if (
        re.search(r"\b(schedule|timetable)\b", failure.message, re.I)
        and "schedule" in origin.written
    ):
        return replace(failure, cause=Cause.SCHEDULE, location=origin.written["schedule"].location)
    named = [name for name in re.findall(r"\w+", failure.message) if name in origin.written]
    named.sort(key=lambda name: name in ("task_id", "dag_id", "dag"))
    return replace(failure, location=origin.written[named[0]].location) if named else failure


def _called_callable(
    failure: Failure, frames: Sequence[Frame], origin: Origin | None
) -> Failure | None:
    """Recognise `python_callable=work()`, whether the call returned or raised."""
    calls: list[tuple[Location, ast.Call]] = []
    if origin and "must be callable" in failure.message and "python_callable" in origin.written:
        written = origin.follow(origin.written["python_callable"])
        if isinstance(written.node, ast.Call):
            calls.append((written.location, written.node))
    elif failure.type == "TypeError" and re.search("missing .* required", failure.message):
        for frame in frames[:1]:
            if frame.source and frame.call and not (frame.call.args or frame.call.keywords):
                keyword = frame.source.parent(frame.call)
                if isinstance(keyword, ast.keyword) and keyword.arg == "python_callable":
                    calls.append((frame.location, frame.call))
    for location, call in calls:
        subject = ast.unparse(call.func)
        return replace(failure, cause=Cause.CALLED_CALLABLE, location=location, subject=subject)
    return None


def _parameters(kind: type) -> tuple[str, ...]:
    initializers = (vars(ancestor).get("__init__") for ancestor in kind.__mro__[:-1])
    signatures = (inspect.signature(function) for function in initializers if function)
    return tuple(sorted({name for signature in signatures for name in signature.parameters}))


def _rejected_dag(failure: Failure, rejection: Rejection, context: ProbeContext) -> Failure:
    dag, chain = rejection.dag, _chain(rejection.error)
    failure = replace(failure, dag_id=str(dag.dag_id))
    if failure.cause is Cause.CYCLE:
        return _cycle(failure, dag, context)
    task = _task_at_fault(chain, dag)
    origin = context.origin(task or dag)
    if rejection.stage is Stage.SERIALIZATION:
        cause = next(
            (error for error in chain if "Failed to serialize" not in str(error)), chain[0]
        )
        failure = replace(failure, cause=Cause.SERIALIZATION, message=_text(cause))
    clues = [str(step) for step in getattr(rejection.error, "absolute_path", ())]
    clues += [str(value) for value in reversed(list(_locals(chain, ("key", "k"))))]
    if failure.cause is Cause.SCHEDULE or "timetable" in failure.message.lower():
        clues.insert(0, "schedule")
    clues += [word for word in re.findall(r"\w+", failure.message) if word != "dag"]
    locations = origin.argument_locations
    argument = next((clue for clue in clues if clue in locations), "")
    location = locations.get(argument, origin.location)
    return replace(failure, location=location, task_id=task and task.task_id, subject=argument)


def _locals(chain: Sequence[BaseException], names: Sequence[str]) -> Iterator[Any]:
    """Yield the values of these variables in the frames that failed, the outermost first."""
    for error in chain:
        for step in _steps(error.__traceback__):
            variables = step.tb_frame.f_locals
            yield from (variables[name] for name in names if name in variables)


def _task_at_fault(chain: Sequence[BaseException], dag: Any) -> Any:
    tasks = {id(task) for task in dag.tasks}
    return next((value for value in _locals(chain, ("op", "task")) if id(value) in tasks), None)


def _cycle(failure: Failure, dag: Any, context: ProbeContext) -> Failure:
    """Point at the edge of the cycle that was set last."""
    try:
        graphlib.TopologicalSorter(
            {task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks}
        ).prepare()
    except graphlib.CycleError as error:
        ring: list[str] = error.args[1][:-1]
    else:
        return replace(failure, location=context.origin(dag).location)
    following = dict(zip(ring, [*ring[1:], ring[0]], strict=True))
    set_at: dict[str, Location] = {}
    for before, after, stack in context.constructions.edges(dag):
        if following.get(before) == after and stack:
            set_at.setdefault(after, frames_of(stack)[0].location)
    first, location = next(reversed(set_at.items()), (ring[0], context.origin(dag).location))
    start = ring.index(first)
    path = " >> ".join([*ring[start:], *ring[:start], first])
    return replace(failure, location=location, message=path)
