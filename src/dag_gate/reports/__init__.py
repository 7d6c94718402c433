"""Findings and runs as text and in the formats of other tools."""
