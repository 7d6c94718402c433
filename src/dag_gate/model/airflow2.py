"""What Airflow 2 offered to templates and Airflow 3 does not, with what to write instead."""

_PREVIOUS = "Subtract the schedule's period from `logical_date`, as in `macros.ds_add(ds, -1)`."
_NEXT = "Use `data_interval_end`, or add the schedule's period, as in `macros.ds_add(ds, 1)`."

REMOVED_CONTEXT_KEYS = {
    "conf": "Use `dag_run.conf` for the run's input, or `airflow.sdk.conf` for Airflow's settings.",
    "execution_date": "Use `logical_date`.",
    "next_ds": _NEXT,
    "next_ds_nodash": _NEXT,
    "next_execution_date": _NEXT,
    "prev_ds": _PREVIOUS,
    "prev_ds_nodash": _PREVIOUS,
    "prev_execution_date": _PREVIOUS,
    "prev_execution_date_success": "Use `prev_data_interval_start_success`.",
    "tomorrow_ds": "Use `macros.ds_add(ds, 1)`.",
    "tomorrow_ds_nodash": "Use `macros.ds_add(ds, 1).replace('-', '')`.",
    "triggering_dataset_events": "Use `triggering_asset_events`.",
    "yesterday_ds": "Use `macros.ds_add(ds, -1)`.",
    "yesterday_ds_nodash": "Use `macros.ds_add(ds, -1).replace('-', '')`.",
}

REMOVED_ATTRIBUTES = {
    "execution_date": "Use `logical_date` or `dag_run.logical_date`.",
    "external_trigger": "Test `dag_run.run_type`.",
    "schedule_interval": "Use `dag.schedule`.",
}
