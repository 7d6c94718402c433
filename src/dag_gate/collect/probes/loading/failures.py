"""From an exception to its cause and the user's line that must change."""

import ast
import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from dataclasses import replace

from dag_gate._airflow.parsing import Rejection, Stage
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.expressions import Frame
from dag_gate.collect.origins import Origin
from dag_gate.collect.probes.loading.exceptions import steps, text_of
from dag_gate.collect.probes.loading.rejections import describe_rejected_dag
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
        for step in reversed(list(steps(error.__traceback__)))
        if is_user_code(step.tb_frame.f_code.co_filename)
    ]
    location = frames[0].location if frames else Location(context.path, 1)
    kind = type(error).__name__
    failure = Failure(_CAUSES.get(kind, Cause.EXCEPTION), location, text_of(error), kind)
    if rejection.stage is not Stage.IMPORT and rejection.dag:
        return describe_rejected_dag(failure, rejection, context)
    if isinstance(error, SyntaxError) and is_user_code(error.filename or ""):
        location = Location(error.filename or "", max(error.lineno or 1, 1))
        return replace(failure, location=location, message=error.msg)
    if isinstance(error, ImportError):
        return _missing_import(failure, error)
    for access in reversed(accesses):
        if _went_unanswered(access, failure):
            return replace(failure, cause=Cause.UNANSWERED, location=access.location)
    if library := _broken_library(error):
        return replace(failure, library=library)
    if failure.cause is Cause.EXCEPTION and frames:
        return _bad_argument(failure, frames, context)
    return failure


def _broken_library(error: BaseException) -> str:
    """Return the installed module that was being imported when the error was raised."""
    for step in reversed(list(steps(error.__traceback__))):
        code = step.tb_frame.f_code
        if is_user_code(code.co_filename):
            break
        if code.co_name == "<module>" and "site-packages" in code.co_filename:
            return step.tb_frame.f_globals.get("__name__", "")
    return ""


def _went_unanswered(access: Access, failure: Failure) -> bool:
    if access.location != failure.location:  # a default of None may have been used further on
        is_unset = f"AIRFLOW_VAR_{access.target.upper()}" not in os.environ
        return access.resource is Resource.VARIABLE and is_unset and "NoneType" in failure.message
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
    for inner, frame in zip((None, *frames), frames, strict=False):
        keyword = frame.source.parent(frame.call) if frame.source and frame.call else None
        if frame.call and isinstance(keyword, ast.keyword) and keyword.arg == "python_callable":
            lacks_arguments = "required" in failure.message and not frame.call.args
            if _makes_no_function(inner) if inner else lacks_arguments:
                calls.append((frame.location, frame.call))
    for location, call in calls:
        subject = ast.unparse(call.func)
        return replace(failure, cause=Cause.CALLED_CALLABLE, location=location, subject=subject)
    return None


def _makes_no_function(frame: Frame) -> bool:
    """Tell whether a function is plainly a task's work, and no factory of callables."""
    function = frame.source and frame.source.function(frame.code)
    if not function:
        return False
    takes_context = bool(function.args.kwarg) and not function.args.args
    return takes_context or not any(isinstance(node, ast.Return) for node in ast.walk(function))


def _parameters(kind: type) -> tuple[str, ...]:
    initializers = (vars(ancestor).get("__init__") for ancestor in kind.__mro__[:-1])
    signatures = (inspect.signature(function) for function in initializers if function)
    return tuple(sorted({name for signature in signatures for name in signature.parameters}))
