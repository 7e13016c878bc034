"""Exceptions and warnings."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from isobit._report import Report


class Error(Exception):
    """Its message is one line that names the cause."""

    report: Report | None = None
    """What was scored all the same, if only an encode or a threshold failed."""

    def __reduce__(self) -> tuple[type[Error], tuple[object, ...]]:
        """Leaves out the report, which cannot go to another process."""
        return type(self), self.args


class InputError(Error, ValueError):
    """A file or an array is missing, damaged or cannot be scored."""


class UsageError(Error, ValueError):
    """An option is unknown, or has a bad value."""


class UnsupportedError(Error):
    """It may be right, but this device or version cannot take it."""


class DeviceError(Error, RuntimeError):
    """A device is missing or has failed."""


class OutOfMemoryError(Error, MemoryError):
    """The job does not fit in memory."""


class CheckError(Error):
    """The work was done, and its result falls short: a threshold is missed, or a package has faults."""


class ScoreWarning(UserWarning):
    """The scores may not mean what they seem to, or a device was not used."""


class Notice(UserWarning):
    """A choice that isobit made, such as the model that "v1" stands for."""


# By the values of isobit_status.
_TYPES: dict[int, type[Exception]] = {
    2: InputError,
    3: UsageError,
    4: UnsupportedError,
    6: DeviceError,
    7: DeviceError,
    9: OutOfMemoryError,
    10: CheckError,
}


def of_status(status: int) -> type[Exception]:
    return _TYPES.get(status, Error)
