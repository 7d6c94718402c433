"""The pytest plugin. It does nothing, and imports nothing heavy, until a test asks."""

pytest_plugins = [
    "dag_gate.pytest_plugin.checks",
    "dag_gate.pytest_plugin.runs",
    "dag_gate.pytest_plugin.services",
    "dag_gate.pytest_plugin.tables",
]
