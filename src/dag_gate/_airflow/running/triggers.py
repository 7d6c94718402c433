"""Run the trigger of a deferred task, with `asyncio.sleep` in virtual time."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast
from unittest import mock

from airflow.sdk._shared.module_loading import import_string
from airflow.sdk.api.datamodels._generated import TIRunContext
from airflow.sdk.execution_time.comms import _new_encoder
from airflow.serialization import decoders
from airflow.triggers.base import DiscrimatedTriggerEvent
from msgspec import msgpack

from dag_gate._airflow.running import activities
from dag_gate._airflow.running.clock import Clock
from dag_gate._airflow.running.shortcuts import cached_adapter
from dag_gate._airflow.running.worker import runtime_instance

_ENDS_A_SLEEP = vars(asyncio.futures)["_set_result_unless_cancelled"]


class _Loop(asyncio.SelectorEventLoop):
    """Stops when a coroutine sleeps. Other timers, such as those of a request, stay real."""

    nap: float = 0

    def call_later(self, delay: float, callback: Callable[..., Any], *args: Any, **kw: Any) -> Any:
        if callback is _ENDS_A_SLEEP:
            self.nap = min(self.nap or delay, delay)
            self.stop()
        return super().call_later(delay, callback, *args, **kw)


def build_trigger(classpath: str, kwargs: dict[str, Any], ti: Any) -> Any:
    """Make a trigger from what was stored, as the triggerer does."""
    decode = cast("Any", decoders).smart_decode_trigger_kwargs
    decoded = {name: decode(value) for name, value in kwargs.items()}
    trigger = import_string(classpath)(**decoded)
    trigger.task_instance = ti
    return trigger


def render(trigger: Any, operator: Any, identity: Any, dag_run: Any) -> None:
    """Render the templates of a trigger that starts its task, which no worker has done."""
    from_server = TIRunContext.model_construct(dag_run=dag_run, max_tries=operator.retries)
    trigger.task_instance = runtime_instance(identity, operator, from_server, None)
    trigger.render_template_fields(context=trigger.task_instance.get_template_context())


def first_event(trigger: Any, clock: Clock) -> Any:
    """Return the first event that a trigger yields, or None. Call it inside an activity."""
    loop = _Loop()
    task = loop.create_task(_run(trigger))
    task.add_done_callback(lambda _: loop.stop())
    try:
        while not task.done():
            loop.nap = 0
            take_turns = loop.call_later(1, loop.stop)
            with mock.patch.object(time, "monotonic", clock.monotonic):
                loop.run_forever()
            take_turns.cancel()
            if not task.done():
                activities.sleep(loop.nap)
        return task.result() and _as_received(task.result())
    finally:
        task.cancel()
        while not task.done():
            loop.run_forever()
        loop.close()


def _as_received(event: Any) -> Any:
    """An event passes through the triggerer's socket, which knows only plain types."""
    sent = _new_encoder().encode(event.model_dump())
    return cached_adapter(DiscrimatedTriggerEvent).validate_python(msgpack.decode(sent))


async def _run(trigger: Any) -> Any:
    events = trigger.run()
    try:
        return await anext(events, None)
    finally:
        with suppress(Exception):
            await trigger.cleanup()
        await asyncio.get_running_loop().shutdown_asyncgens()
