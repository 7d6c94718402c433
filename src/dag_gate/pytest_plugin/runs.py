"""Fixtures that run DAGs and tasks."""
