"""From a CSV file, as people save it, to data frames of text with true line numbers."""
