"""The one error that is the user's to fix."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, and is shown without a traceback."""
