"""Task graphs as reviewable files."""
