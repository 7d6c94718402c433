"""Rules on what tasks hand to each other, and on the Python code that they run."""
