"""The exceptions. Each carries the message that the command line would print."""


class Error(Exception):
    """Any error of realgap's."""


class InputError(Error, ValueError):
    """An argument or a file is wrong."""


class UnsupportedError(Error, ValueError):
    """An engine cannot represent the feature that the message names."""


class FailureError(Error, RuntimeError):
    """Anything else, such as a full disk or a simulator that crashed."""
