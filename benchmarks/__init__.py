"""Side-by-side benchmarks: `nox -s bench`."""
