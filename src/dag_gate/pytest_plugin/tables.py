"""The fixture that compares a table with its expected file."""
