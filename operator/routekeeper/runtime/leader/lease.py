"""Leader election on a Lease.

No two clocks are compared. A standby waits until the Lease has not changed for its whole duration, by its own
clock. The leader counts from the moment before it sent its last good renewal, and stops well short of that.
"""

import asyncio
import logging
import secrets
import socket
from collections.abc import Sequence
from datetime import UTC, datetime

import aiohttp

from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.views import Json
from routekeeper.dialects.shared import names
from routekeeper.errors import RoutekeeperError
from routekeeper.kube.errors import ApiError
from routekeeper.runtime.client import Client
from routekeeper.runtime.leader.leadership import clock

log = logging.getLogger(__name__)

LEASE = Kind("Lease", "coordination.k8s.io/v1", "leases")
DURATION = 15
_WRITE_FOR = 10.0
_RENEW_EVERY, _LOOK_EVERY = 2.0, 1.0
_TIMEOUT = aiohttp.ClientTimeout(total=3)


def default_name(namespaces: Sequence[str]) -> str:
    """Replicas that serve the same namespaces share a Lease, and other shards have their own."""
    return f"routekeeper-{names.digest(*sorted(namespaces))}" if namespaces else "routekeeper"


class Election:
    def __init__(self, client: Client, namespace: str, name: str) -> None:
        self._client, self._leadership = client, client.leadership
        self.namespace, self.name = namespace, name
        self._path = LEASE.path(namespace, name)
        self._identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self._ours: Json | None = None
        """The Lease as we last wrote it."""
        self._seen: tuple[str, str] | None = None
        self._free_at = 0.0
        self._state = ""

    async def run(self) -> None:
        while True:
            try:
                await self._campaign()
            except ApiError as error:
                if not self._state and not error.is_passing and error.status != 409:
                    raise RoutekeeperError(
                        f"cannot use Lease {self.namespace}/{self.name}: {error}"
                    ) from None
                self._ours = None
                if not self._leadership.is_held and error.status != 409:
                    self._note("not leading: cannot use the Lease", logging.WARNING, error=str(error))
            await asyncio.sleep(_RENEW_EVERY if self._ours else _LOOK_EVERY)

    async def release(self) -> None:
        """Lets the standby take over at once."""
        if not self._state:
            return
        try:
            # Read anew: a renewal may have been under way when the loop was stopped.
            lease = await self._request("GET", self._path)
            if lease["spec"].get("holderIdentity") == self._identity:
                await self._request(
                    "PUT", self._path, lease | {"spec": lease["spec"] | {"holderIdentity": ""}}
                )
        except ApiError as error:
            log.log(
                logging.DEBUG if error.status == 404 else logging.WARNING,
                "cannot release the Lease: %s",
                error,
            )

    async def _campaign(self) -> None:
        lease = self._ours or await self._read()
        spec = lease["spec"] if lease else {}
        holder = spec.get("holderIdentity")
        if holder != self._identity and not self._is_free(lease):
            self._leadership.hold_until(0)
            self._note("standing by", holder=holder)
            return
        sent, now = clock(), datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        claim = {"holderIdentity": self._identity, "leaseDurationSeconds": DURATION, "renewTime": now}
        if holder != self._identity:
            claim |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        if lease:
            self._ours = await self._request("PUT", self._path, lease | {"spec": spec | claim})
        else:
            fresh = {"metadata": {"name": self.name}, "spec": claim}
            self._ours = await self._request("POST", LEASE.path(self.namespace), fresh)
        self._seen, self._free_at = None, 0.0
        self._leadership.hold_until(sent + _WRITE_FOR)
        self._note("leading")

    def _is_free(self, lease: Json | None) -> bool:
        if lease is None:
            # Someone deleted it. Its holder may not know yet, and may have renewed it since we last looked.
            if self._seen:
                self._seen, self._free_at = None, clock() + DURATION
            return clock() >= self._free_at
        spec = lease["spec"]
        if not spec.get("holderIdentity"):
            return True
        if (record := (spec["holderIdentity"], spec.get("renewTime", ""))) != self._seen:
            self._seen, self._free_at = record, clock() + spec.get("leaseDurationSeconds", DURATION)
        return clock() >= self._free_at

    async def _read(self) -> Json | None:
        try:
            return await self._request("GET", self._path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def _request(self, method: str, path: str, body: Json | None = None) -> Json:
        return await self._client.request(method, path, body, timeout=_TIMEOUT)

    def _note(self, state: str, level: int = logging.INFO, **fields: object) -> None:
        if state != self._state:
            self._state = state
            log.log(level, state, extra={"lease": f"{self.namespace}/{self.name}", **fields})
