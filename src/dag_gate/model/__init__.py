"""Frozen dataclasses that every layer shares. Nothing here imports anything heavy."""
