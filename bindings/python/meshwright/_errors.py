"""An exception for each of the library's statuses."""

from __future__ import annotations

from collections.abc import Sequence

from ._types import ModelWarning


class Error(Exception):
    """A call failed, and left its scene as it was. `warnings` are those from before that."""

    status: str = "failed"
    warnings: Sequence[ModelWarning] = ()


class ArgumentError(Error, ValueError):
    """The call was wrong, or named something that does not exist."""

    status = "argument"


class FileError(Error, OSError):
    """A file could not be read or written."""

    status = "io"


class MalformedError(Error):
    """The input is damaged."""

    status = "malformed"


class UnsupportedError(Error):
    """The input is sound, but this build cannot handle it."""

    status = "unsupported"


class LimitError(Error):
    """One of the library's limits, or a format's, would be passed."""

    status = "limit"


class OutOfMemoryError(Error, MemoryError):
    """Memory ran out."""

    status = "memory"


class DeniedError(Error):
    """The model refers to a file outside its boundary, or saving would replace one of its files."""

    status = "denied"


class CancelledError(Error):
    """The progress function returned False."""

    status = "cancelled"


class StrictError(Error):
    """There were warnings, and the scene was loaded with `strict=True`."""

    status = "strict"


_BY_STATUS = {kind.status: kind for kind in Error.__subclasses__()}


def make_error(status: str, message: str, warnings: Sequence[ModelWarning]) -> Error:
    error = _BY_STATUS.get(status, Error)(message)
    error.status = status
    error.warnings = warnings
    return error
