"""Kubernetes Events. They are a courtesy: they wait for real work, and are dropped rather than retried."""

import asyncio
import logging
import time
from collections import deque
from datetime import UTC, datetime

from routekeeper.api import conditions
from routekeeper.cluster.views import Json, View
from routekeeper.dialects import registry
from routekeeper.dialects.shared import names
from routekeeper.kube.errors import ApiError
from routekeeper.runtime.client import Client
from routekeeper.runtime.reconcilers.work_queue import WorkQueue

log = logging.getLogger(__name__)

_MOST_WAITING = 1000
_LONGEST_MESSAGE = 1024
_BUSY_PAUSE = 0.2


class Events:
    def __init__(self, client: Client, queue: WorkQueue) -> None:
        self._client, self._queue = client, queue
        self._waiting: dict[bool, deque[Json]] = {kind: deque(maxlen=_MOST_WAITING) for kind in (True, False)}
        self._arrived = asyncio.Event()

    def emit(self, about: View, reason: str, message: str, *, warning: bool = False) -> None:
        """Logs the message at once, and queues the Event."""
        log.log(
            logging.WARNING if warning else logging.INFO,
            "%s",
            message,
            extra={"object": str(about.key), "reason": reason},
        )
        now = conditions.timestamp(datetime.now(UTC))
        reference = {"kind": about.kind, "namespace": about.namespace, "name": about.name, "uid": about.uid}
        name = f"{about.name[:200].rstrip('.-')}.{names.digest(reason, message, str(time.time_ns()))}"
        self._waiting[warning].append(
            {
                "metadata": {"name": name, "namespace": about.namespace},
                "involvedObject": reference | {"apiVersion": registry.KINDS[about.kind].api_version},
                "type": "Warning" if warning else "Normal",
                "reason": reason,
                "message": message[:_LONGEST_MESSAGE],
                "source": {"component": "routekeeper"},
                "firstTimestamp": now,
                "lastTimestamp": now,
                "count": 1,
            }
        )
        self._arrived.set()

    async def run(self) -> None:
        while True:
            await self._arrived.wait()
            self._arrived.clear()
            while waiting := self._waiting[True] or self._waiting[False]:
                event = waiting.popleft()
                try:
                    await self._client.write(
                        "POST", f"/api/v1/namespaces/{event['metadata']['namespace']}/events", event
                    )
                except ApiError as error:
                    log.debug("dropped an Event: %s", error)
                if len(self._queue):
                    await asyncio.sleep(_BUSY_PAUSE)
