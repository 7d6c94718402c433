"""Get a project and a machine ready: `init` and `doctor`."""
