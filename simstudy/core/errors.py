"""The errors that reach the user as a message, with no traceback."""

from pathlib import Path
from traceback import walk_tb

USERS_MODULE_MARK = "__simstudy_user_code__"  # A global in each module that the user wrote


class SimstudyError(Exception):
    """Something went wrong that the message explains in full.

    Examples
    --------
    >>> import simstudy
    >>> issubclass(simstudy.InputError, simstudy.SimstudyError)
    True
    """


class InputError(SimstudyError, ValueError):
    """A config, option, data file or results folder that cannot be used as it is.

    Examples
    --------
    >>> import simstudy
    >>> try:
    ...     simstudy.run({"n": 100, "p": 20, "design": "toeplits"})
    ... except simstudy.InputError as error:
    ...     print(error)
    config: design: unknown design 'toeplits'; did you mean 'toeplitz'?
    """


class OptionError(InputError):
    """A bad value of one option. The config reader adds the file and line."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__(option, message)
        self.option, self.message = option, message

    def __str__(self) -> str:
        return f"{self.option}: {self.message}" if self.option else self.message


def one_line(message: object) -> str:
    return " ".join(str(message).split())[:500]


def describe(error: BaseException) -> str:
    """One line for an exception, with the place in the user's code where it arose."""
    text = one_line(error)
    if isinstance(error, SimstudyError):
        return text
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in walk_tb(error.__traceback__)
        if USERS_MODULE_MARK in frame.f_globals
    ]
    return f"{type(error).__name__}: {text}{''.join(places[-1:])}"
