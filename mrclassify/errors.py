"""The exceptions and the warning that users see."""

from typing import Any


class UserError(ValueError):
    """A fault in the input or the options. Its message says where, and what to do next."""


class LowAccuracyError(UserError):
    """The best accuracy is below `fail_under`. `report` is what the function would have returned."""

    report: dict[str, Any]


class DataWarning(UserWarning):
    """Something about the input or the run that may make a result differ from what the user expects."""


FAULTS = (UserError, OSError, MemoryError)  # what is no bug of ours, and so gets a message and no traceback


def fault_message(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; try fewer --num-cores"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
