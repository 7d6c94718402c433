"""The errors that dag-gate raises on purpose. Each message names the cause and the fix."""


class DagGateError(Exception):
    """Something that the user can act on; shown without a traceback."""

    exit_code = 1


class UsageError(DagGateError):
    """A wrong call, a wrong configuration, or a machine that lacks something."""

    exit_code = 2


class RunError(DagGateError):
    """A DAG run gave no verdict: it could not start, ran no task or never ended."""


class InternalError(DagGateError):
    """A fault of dag-gate itself, such as a rule that crashed."""

    exit_code = 3
