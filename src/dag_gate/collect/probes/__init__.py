"""One probe per family of facts. Probes run in the child that imported the file."""
