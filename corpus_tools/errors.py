"""The error that a user can fix."""


class InputError(Exception):
    """Bad input or options. The message names the cause and is shown without a traceback."""
