"""A supervisor for a lone task, which answers from dictionaries."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, cast

from airflow.sdk.exceptions import ErrorType
from airflow.sdk.execution_time import comms
from airflow.sdk.execution_time.xcom import XCom

from dag_gate._airflow.running import rows
from dag_gate.errors import UsageError
from dag_gate.model.requests import Returns, RunRequest

_RETURN_KEY = "return_value"
_CONNECTION_FIELDS = ("conn_id", "host", "schema", "login", "password", "port", "extra")
_NEEDS_A_RUN = ("Get", "Trigger", "Create")


class MemorySupervisor:
    """Holds XComs, Variables and Connections. Questions about the rest of Airflow are refused."""

    def __init__(self, request: RunRequest, observe: Callable[[Any], None]) -> None:
        self.xcoms: dict[str, dict[str, Any]] = defaultdict(dict)
        """Serialized values by task and key. Of a mapped task, the list of all its values."""
        self._mapped: set[str] = set()
        self._observe = observe
        self._variables = {k: rows.variable_text(v) for k, v in request.variables.items()}
        self._connections = {k: rows.connection_row(k, v) for k, v in request.connections.items()}

    def give(self, operator: Any, given: Any) -> None:
        """Store what an upstream task returned, or the XComs of a `returns(...)`."""
        double = given if isinstance(given, Returns) else Returns(given, {})
        values = {**double.xcoms, _RETURN_KEY: double.value}
        if operator.get_needs_expansion():
            self._mapped.add(operator.task_id)
        elif operator.multiple_outputs and isinstance(cast("object", double.value), Mapping):
            values |= cast("Mapping[str, Any]", double.value)
        self.xcoms[operator.task_id] = {k: XCom.serialize_value(v) for k, v in values.items()}

    def send(self, msg: Any) -> Any:
        """Answer a request of the task runner."""
        self._observe(msg)
        if "XCom" in msg.type:
            return self._about_xcoms(msg)
        return self._about_variables(msg) if "Variable" in msg.type else self._about_others(msg)

    async def asend(self, msg: Any) -> Any:
        """Answer a request of an async task."""
        return self.send(msg)

    def _about_xcoms(self, msg: Any) -> Any:
        stored = self.xcoms[msg.task_id]
        value = stored.get(msg.key)
        is_mapped = msg.task_id in self._mapped
        each = [] if value is None else value if is_mapped else [value]
        match msg:
            case comms.SetXCom():
                stored[msg.key] = msg.value
            case comms.DeleteXCom():
                stored.pop(msg.key, None)
            case comms.GetXCom():
                if is_mapped:
                    value = next((v for i, v in enumerate(each) if i == msg.map_index), None)
                return comms.XComResult(key=msg.key, value=value)
            case comms.GetXComCount():
                return comms.XComCountResponse(len=len(each))
            case comms.GetXComSequenceSlice():
                return comms.XComSequenceSliceResult(root=each[msg.start : msg.stop : msg.step])
            case comms.GetXComSequenceItem() if -len(each) <= msg.offset < len(each):
                return comms.XComSequenceIndexResult(root=each[msg.offset])
            case _:
                return comms.ErrorResponse(error=ErrorType.XCOM_NOT_FOUND)
        return None

    def _about_variables(self, msg: Any) -> Any:
        match msg:
            case comms.GetVariable() if msg.key in self._variables:
                return comms.VariableResult(key=msg.key, value=self._variables[msg.key])
            case comms.PutVariable():
                self._variables[msg.key] = msg.value or ""
            case comms.DeleteVariable():
                self._variables.pop(msg.key, None)
                return comms.OKResponse(ok=True)
            case _:
                return comms.ErrorResponse(error=ErrorType.VARIABLE_NOT_FOUND)
        return None

    def _about_others(self, msg: Any) -> Any:
        match msg:
            case comms.GetConnection() if row := self._connections.get(msg.conn_id):
                fields = {name: getattr(row, name) for name in _CONNECTION_FIELDS}
                return comms.ConnectionResult(conn_type=row.conn_type, **fields)
            case comms.GetConnection():
                return comms.ErrorResponse(error=ErrorType.CONNECTION_NOT_FOUND)
            case comms.GetTaskRescheduleStartDate():
                return comms.TaskRescheduleStartDate(start_date=None)
            case comms.GetPrevSuccessfulDagRun():
                return comms.PrevSuccessfulDagRunResult()
            case comms.ValidateInletsAndOutlets():
                return comms.InactiveAssetsResult(inactive_assets=[])
            case _ if msg.type.startswith(_NEEDS_A_RUN):
                raise UsageError(f"{msg.type} needs a database. Use run_dag(..., only=[TASK]).")
            case _:
                return None
