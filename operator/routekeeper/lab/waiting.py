"""Polling, for a cluster that is only ever eventually consistent."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_NOT_YET = (AssertionError, LookupError, TypeError, OSError)


def eventually(check: Callable[[], T | None], what: str = "", timeout: float = 60) -> T:
    """Calls `check` until it returns something true, and returns that.

    A failed assertion, a missing key or object, a null and a refused connection all mean "not yet".
    """
    deadline, pause = time.monotonic() + timeout, 0.02
    while True:
        failure, began = None, time.monotonic()
        try:
            if result := check():
                return result
            last = f"it returned {result!r}"
        except _NOT_YET as error:
            failure, last = error, f"{type(error).__name__}: {error}"
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s for {what or 'a true result'}; {last}") from failure
        # A costly check must leave the cores to what it waits for.
        time.sleep(max(pause, min(2 * (time.monotonic() - began), 1.0)))
        pause = min(pause * 1.4, 0.25)


def consistently(check: Callable[[], object], what: str = "", duration: float = 1) -> None:
    """Fails unless `check` returns something true throughout `duration` seconds."""
    deadline = time.monotonic() + duration
    while True:
        if not (result := check()):
            raise AssertionError(f"{what or 'the check'} stopped holding: it returned {result!r}")
        if time.monotonic() > deadline:
            return
        time.sleep(0.1)
