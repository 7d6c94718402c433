"""The Airflow plugin that runs inside a stack's services and takes the driver's orders.

The package is copied into each stack as `dag_gate_companion`. An image holds Airflow but not
dag-gate, so these modules import each other relatively, and nothing else of ours.
"""
