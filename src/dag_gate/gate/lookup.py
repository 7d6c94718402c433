"""Find one DAG in a check's result."""

from dag_gate.errors import DagGateError, UsageError
from dag_gate.model.checks import CheckResult
from dag_gate.model.dags import Dag
from dag_gate.reports.escapes import printable
from dag_gate.spelling import did_you_mean


def find_dag(result: CheckResult, dag_id: str) -> Dag:
    """Return the DAG with this id, or explain why there is not exactly one."""
    homes = [file.path for file in result.files if dag_id in file.dag_ids]
    if len(homes) > 1:
        raise DagGateError(printable(f"{' and '.join(homes)} each define the DAG {dag_id!r}."))
    if homes:
        return next(dag for dag in result.project.dags if dag.dag_id == dag_id)
    hint = did_you_mean(dag_id, (known for file in result.files for known in file.dag_ids))
    if broken := [file.path for file in result.files if not file.loaded]:
        hint += (
            f" It may be in a file that did not load: {', '.join(broken)}. See `dag-gate check`."
        )
    raise UsageError(printable(f"There is no DAG {dag_id!r}. {hint.strip()}".strip()))
