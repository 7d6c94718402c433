"""Processes: a lane for each core, and within it a supervised child for each file."""
