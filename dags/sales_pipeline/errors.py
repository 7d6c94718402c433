"""The ways in which a load ends early. Each leaves the last load as it was."""


class NothingToLoadError(Exception):
    """The file has no rows."""


class RefusedError(Exception):
    """The input is wrong, so trying again cannot help. The message names the cause and the fix."""


class StorageError(Exception):
    """The disk or the database failed. Trying again may help."""
