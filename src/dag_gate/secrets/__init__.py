"""Find secrets in plain text, and keep them out of everything that is shown or stored."""

from dag_gate.secrets.redaction import Secrets, excerpt

__all__ = ["Secrets", "excerpt"]
