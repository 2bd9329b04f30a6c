"""The errors that reach the user as a message, with no traceback."""


class SimstudyError(Exception):
    """Something went wrong that the message explains in full."""


class InputError(SimstudyError, ValueError):
    """A config, option, data file or results folder that cannot be used as it is."""


class OptionError(InputError):
    """A bad value of one option. The config reader adds the file and line."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__(option, message)
        self.option, self.message = option, message

    def __str__(self) -> str:
        return f"{self.option}: {self.message}" if self.option else self.message


def describe(error: BaseException) -> str:
    """One line for an exception from code that may not be ours."""
    text = " ".join(str(error).split())[:500]
    return text if isinstance(error, SimstudyError) else f"{type(error).__name__}: {text}"
