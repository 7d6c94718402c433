"""Records what decides when tasks run."""

from dag_gate.collect.probes.control.dags import probe_dag
from dag_gate.collect.probes.control.tasks import probe_task

__all__ = ["probe_dag", "probe_task"]
