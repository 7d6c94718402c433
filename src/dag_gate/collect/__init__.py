"""DAG folder in, model out. The only layer that imports DAG files for a check."""
