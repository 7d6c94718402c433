"""The host name of a stack of local processes."""


def loopback() -> str:
    """Return a name that needs no look-up, and leads nowhere but here."""
    return "127.0.0.1"
