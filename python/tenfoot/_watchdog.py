"""Ends a test that has hung."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from collections.abc import Iterator

from . import _config, _current, _native

__tracebackhide__ = True

USUAL_SECS = 3600.0
#: What is left to a test's teardown, at the least.
_TEARDOWN_SECS = 60.0


class WatchdogTimeout(BaseException):
    """The test took too long. Like `KeyboardInterrupt`, it gets past `except Exception`."""


class Watchdog:
    """`limit_secs` is the command line's. Without it the pack's counts, and without that `usual_secs`."""

    def __init__(self, results: _native.Results | None, limit_secs: float | None, usual_secs: float) -> None:
        self._given_secs = limit_secs
        self._usual_secs = usual_secs
        self._timer = _native.Watchdog(results, _current.close_all)
        self._limit_secs = self._began = self._deadline = 0.0

    def begin(self) -> None:
        if self._given_secs is None:
            configured = None
            # If the configuration cannot be read, the test will say so.
            with contextlib.suppress(Exception):
                configured = _config.setting("watchdog_secs")
            self._given_secs = self._usual_secs if configured is None else configured
        self._limit_secs, self._began = self._given_secs, time.monotonic()
        self._deadline = self._began + self._limit_secs

    def allow_teardown(self) -> None:
        self.extend(min(self._limit_secs, _TEARDOWN_SECS))

    def extend(self, secs: float) -> None:
        self._deadline = max(self._deadline, time.monotonic() + secs)
        if _watching is self:
            self._arm()

    def _arm(self) -> None:
        why = f"{self._complaint()}, and it would not stop, so Python was ended"
        self._timer.set(max(0, self._deadline - time.monotonic()), min(max(self._limit_secs, 5), 30), why)

    def _complaint(self) -> str:
        return f"the watchdog ended the test after {self._deadline - self._began:.0f} s"

    def _bark(self, *_: object) -> None:
        if _watching is self and time.monotonic() > self._deadline - 1:
            raise WatchdogTimeout(f"{self._complaint()}; a long test can call tenfoot.extend_watchdog")

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        global _watching
        # Only the main thread can be interrupted.
        if self._limit_secs and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGXCPU, self._bark)
            _watching = self
            self._arm()
        try:
            yield
        finally:
            self.rest()

    def rest(self) -> None:
        global _watching
        _watching = None
        self._timer.clear()

    def dismiss(self) -> None:
        """For the rest of this test."""
        self._limit_secs = 0
        self.rest()


_watching: Watchdog | None = None


def extend_watchdog(secs: float) -> None:
    """Gives the test at least `secs` from now, before the watchdog takes it for hung."""
    if not secs >= 0:
        raise ValueError(f"secs must be 0 or more, not {secs}")
    if _watching:
        _watching.extend(secs)
