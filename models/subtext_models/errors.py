"""The error that a user can fix."""


class ModelError(Exception):
    """A model cannot be found, fetched or run. The message names the cause and the fix."""
