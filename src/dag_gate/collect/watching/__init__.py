"""Hooks that see, refuse or vary what a file does while it is imported."""
