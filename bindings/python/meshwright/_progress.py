"""Progress, cancelling and Ctrl-C while the library works.

Python runs signal handlers only between its own instructions, so the library calls back now and
then. In an ordinary callback KeyboardInterrupt would be raised on entry, before any `try`, and
ctypes would discard it. The callback therefore resumes a generator that waits inside a `try`.
"""

from __future__ import annotations

import ctypes
from collections.abc import Generator

from ._library import CallHandle, library
from ._types import Progress

_Resume = ctypes.CFUNCTYPE(None)


class _Poll(ctypes.Structure):
    """mwp_poll in progress.h."""

    _fields_ = [
        ("resume", _Resume),
        ("stage", ctypes.c_char_p),
        ("done", ctypes.c_double),
        ("last_time", ctypes.c_double),
        ("each_stage", ctypes.c_bool),
        ("proceed", ctypes.c_bool),
    ]


class Watcher:
    """Cancels a call when its progress function says so, or raises, or a signal handler raises."""

    def __init__(self, call: CallHandle, progress: Progress | None) -> None:
        self._raised: list[BaseException] = []
        self._poll = _Poll(each_stage=progress is not None)
        self._answers = self._answer(progress)
        next(self._answers)
        self._poll.resume = _Resume(self._answers.__next__)
        library.mwp_call_set_poll(call, ctypes.byref(self._poll))

    def _answer(self, progress: Progress | None) -> Generator[None, None, None]:
        poll = self._poll
        try:
            while True:
                yield
                poll.proceed = (progress is None
                                or progress(poll.stage.decode(), poll.done) is not False)
        except GeneratorExit:
            return
        except BaseException as error:
            poll.proceed = False
            self._raised.append(error)
        while True:
            yield

    def finish(self) -> None:
        """Raises what cancelled the call, if it was an exception."""
        self._answers.close()
        if self._raised:
            raise self._raised.pop()
