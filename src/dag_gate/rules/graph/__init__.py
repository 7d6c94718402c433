"""Rules on what one DAG's graph, schedule and settings mean."""
