"""Undoing what a file has done to the standard library, when that gets in the probes' way."""

import sys


class StandardLibrary:
    """The standard library as it was when this object was made."""

    def __init__(self) -> None:
        self._saved = [
            (vars(module), dict(vars(module)))
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] in sys.stdlib_module_names and hasattr(module, "__dict__")
        ]

    def restore(self) -> bool:
        """Put back every function and class that was replaced, and tell whether any was."""
        replaced = [
            (namespace, name, value)
            for namespace, saved in self._saved
            for name, value in saved.items()
            if callable(value) and namespace.get(name) is not value
        ]
        for namespace, name, value in replaced:
            namespace[name] = value
        return bool(replaced)
