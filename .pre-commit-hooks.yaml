# The hooks take no file names: a change to a helper, a template or another DAG can break a file
# that was not touched, and the cache already limits the work to what a change affects.
- id: dag-gate
  name: dag-gate check
  description: Find defects in Airflow DAGs, using the dag-gate of the active environment.
  entry: dag-gate check
  language: system
  pass_filenames: false
  always_run: true

- id: dag-gate-isolated
  name: dag-gate check
  description: The same in an environment of its own. List what DAGs import in additional_dependencies.
  entry: dag-gate check
  language: python
  pass_filenames: false
  always_run: true
