"""Readings of another process, and of the API server."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from routekeeper.lab import Lab

_WRITES = re.compile(
    r'^apiserver_request_total\{.*resource="(?:services|ingresses|externalroutes|ingressreports|routereports|secrets)"'
    r'.*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$',
    re.MULTILINE,
)


@dataclass(frozen=True)
class Meter:
    pid: int

    def cpu(self) -> float:
        """Seconds, over all threads, since the process started."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmHWM") -> float:
        """The peak resident size, or with VmRSS the present one."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6

    def sockets(self) -> int:
        return sum(not path.exists() or path.is_socket() for path in Path(f"/proc/{self.pid}/fd").iterdir())

    def percent_over(self, seconds: float) -> float:
        before = self.cpu()
        time.sleep(seconds)
        return 100 * (self.cpu() - before) / seconds

    def wait_until_quiet(self, limit: float = 600) -> None:
        deadline = time.monotonic() + limit
        while self.percent_over(1) > 3:
            if time.monotonic() > deadline:
                raise TimeoutError("the process never went quiet")


def tree_megabytes(pid: int) -> float:
    """The present resident size of a process and all under it."""
    children = (
        each
        for task in Path(f"/proc/{pid}/task").iterdir()
        for each in (task / "children").read_text().split()
    )
    return Meter(pid).megabytes("VmRSS") + sum(tree_megabytes(int(each)) for each in children)


class Usage(NamedTuple):
    output: str
    wall: float
    cpu: float
    megabytes: float


# A process starts with its parent's peak memory, so the parent must be a small one.
_GO_BETWEEN = """
import os, subprocess, sys, time
started = time.monotonic()
usage = os.wait4((process := subprocess.Popen(sys.argv[1:], stderr=subprocess.DEVNULL)).pid, 0)[2]
print(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, file=sys.stderr)
"""


def command(words: list[str]) -> Usage:
    """Runs it to its end. The peak memory is that of its largest process."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _GO_BETWEEN, *words], capture_output=True, text=True, check=True
    )
    return Usage(done.stdout, *map(float, done.stderr.split()))


def writes(lab: Lab) -> int:
    """How many the API server has been asked for, by anyone, of the kinds that an operator here writes."""
    return round(sum(map(float, _WRITES.findall(lab.kubectl("get", "--raw", "/metrics").stdout))))


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]
