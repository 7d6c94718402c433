"""Facts about the import itself."""

from dag_gate.collect.context import ProbeContext
from dag_gate.collect.origins import frames_of
from dag_gate.collect.probes.loading.differences import printed_addresses
from dag_gate.collect.probes.loading.failures import describe_failure
from dag_gate.collect.probes.loading.imports import broken_imports
from dag_gate.collect.probes.loading.registration import borrowed, overwritten, unused
from dag_gate.collect.user_code import Stack
from dag_gate.model.loading import Access, Loading, Resource


def probe_file(
    context: ProbeContext,
    attempts: list[tuple[Resource, str, Stack]],
    seconds: float,
    slowest: Stack,
) -> Loading:
    """Describe an import that made these attempts and, after `seconds`, is over."""
    accesses = dict.fromkeys(
        Access(resource, target, frames_of(stack)[0].location)
        for resource, target, stack in attempts
        if stack
    )
    rejections = context.parsed.rejections
    failures = (describe_failure(rejection, context, list(accesses)) for rejection in rejections)
    return Loading(
        failures=tuple(sorted(failures, key=lambda failure: (failure.location, failure.message))),
        accesses=tuple(accesses),
        differences=tuple(printed_addresses(context)),
        unused=() if rejections else tuple(unused(context)),
        overwritten=tuple(overwritten(context)),
        borrowed=tuple(borrowed(context)),
        broken_imports=tuple(broken_imports(context)),
        seconds=round(seconds, 1),
        slowest=frames_of(slowest)[0].location if slowest else None,
    )
