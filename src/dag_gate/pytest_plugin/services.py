"""Fixtures for the services that DAGs talk to."""
