"""Runs kustomize and helm, several at a time, and each distinct command only once."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from routekeeper.manifests import limits

Progress = Callable[[int, int], None]
"""Is told how many builds are done, and how many are known so far."""

_GO_DEFAULTS = {"GOGC": "400"}
"""A build is short, and would otherwise spend a quarter of its CPU on collecting garbage."""
_LONGEST_CAUSE = 200


class Outcome(NamedTuple):
    output: str
    error: str = ""


class Programs:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
        self._runs: dict[tuple[str, ...], Future[Outcome]] = {}
        self._done: set[tuple[str, ...]] = set()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def start(self, command: Sequence[str]) -> None:
        if tuple(command) not in self._runs:
            self._runs[tuple(command)] = self._pool.submit(_run, command)

    def run(self, command: Sequence[str]) -> Outcome:
        self.start(command)
        self._progress(len(self._done), len(self._runs))
        self._done.add(tuple(command))
        return self._runs[tuple(command)].result()

    def scratch(self) -> Path:
        """A new empty folder, which lasts until `close`. The user's tree is never written to."""
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="routekeeper-")
        return Path(tempfile.mkdtemp(dir=self._scratch.name)).resolve()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        if self._scratch:
            self._scratch.cleanup()


def shortened(cause: str) -> str:
    cause = re.sub(r"\s+", " ", cause).strip()
    return cause if len(cause) <= _LONGEST_CAUSE else f"{cause[:_LONGEST_CAUSE]}..."


def _run(command: Sequence[str]) -> Outcome:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=limits.BUILD_SECONDS,
            env=_GO_DEFAULTS | os.environ | {"GIT_TERMINAL_PROMPT": "0"},
        )
    except subprocess.TimeoutExpired:
        return Outcome("", f"it did not finish in {limits.BUILD_SECONDS} s")
    except (OSError, ValueError) as error:
        return Outcome("", f"cannot run {command[0]}: {error}")
    if done.returncode:
        return Outcome("", done.stderr.decode(errors="replace").strip() or f"exit status {done.returncode}")
    return Outcome(done.stdout.decode(errors="replace"))
