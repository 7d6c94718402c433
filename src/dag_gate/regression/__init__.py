"""Compare a table with its expected file."""
