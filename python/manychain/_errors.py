"""The package's exception and its warning."""


class Error(Exception):
    """A refusal or a failure. The message names the cause and the remedy.

    Where it names a flag, such as `--max-time`, the keyword is `max_time`.
    """

    __module__ = "manychain"


class ConvergenceWarning(UserWarning):
    """The draws are there, but cannot be relied on."""

    __module__ = "manychain"
