"""Watches for the kinds that may be absent or forbidden, now or later. Kopf would end the operator over that."""

import asyncio
import logging
import random
import time

import aiohttp
import orjson

from routekeeper.cluster import kinds
from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.snapshot import Coverage
from routekeeper.dialects import registry
from routekeeper.kube import errors
from routekeeper.kube.errors import ApiError
from routekeeper.runtime.client import Client
from routekeeper.runtime.watch.cache import Cache
from routekeeper.runtime.watch.streams import PAGE_SIZE, WATCH_GRACE, WATCH_SECONDS, Stream, lines_of

log = logging.getLogger(__name__)

_SELECTORS = {
    # Helm keeps whole releases in Secrets.
    kinds.SECRET: {"fieldSelector": "type!=helm.sh/release.v1"},
    # Those that Kubernetes makes only repeat the EndpointSlices.
    kinds.ENDPOINTS: {"labelSelector": "endpoints.kubernetes.io/managed-by!=endpoint-controller"},
}
_COVERAGE_BY_STATUS = {403: Coverage.UNREADABLE, 404: Coverage.NOT_INSTALLED}
_GATHER_FOR = 0.1
"""Pods and endpoints change all the time, and events cost far less CPU in batches than one by one."""
_LOOK_AGAIN_AFTER = 8.0
_FAILURES_BEFORE_GIVING_UP = 5
"""An API server that is starting answers 403 and 404 for a moment."""


def optional_kinds(taken: set[Kind], *, read_secrets: bool) -> list[Kind]:
    unwatched = {kinds.CONFIG_MAP} if read_secrets else {kinds.CONFIG_MAP, kinds.SECRET}
    return [kind for kind in registry.KINDS.values() if kind not in taken and kind not in unwatched]


class OptionalWatch:
    def __init__(self, client: Client, cache: Cache, stream: Stream) -> None:
        self._client, self._cache, self._stream = client, cache, stream
        self._path = stream.kind.path(stream.namespace)
        self._selector = _SELECTORS.get(stream.kind, {})
        self._since: str | None = None
        self._failures = 0

    async def run(self) -> None:
        while True:
            try:
                if self._since is None:
                    await self._list()
                await self._watch()
                await asyncio.sleep(0.1)
            except ApiError as error:
                await asyncio.sleep(self._recover(error) * random.uniform(0.8, 1.0))

    def _recover(self, error: ApiError) -> float:
        """Returns how long to wait."""
        stream, coverage = self._stream, _COVERAGE_BY_STATUS.get(error.status)
        if error.status != 0:
            self._since = None
        if error.status == 410:
            return 0.1
        self._failures += 1
        is_sure = self._failures >= _FAILURES_BEFORE_GIVING_UP
        if coverage and (is_sure or stream.last_contact is None):
            if (
                coverage is not self._cache.snapshot.coverage(stream.kind, stream.namespace)
                or not stream.is_settled
            ):
                level = logging.INFO if coverage is Coverage.UNREADABLE else logging.DEBUG
                log.log(level, "going on without %s: %s", stream.kind.resource, coverage.value)
            self._cache.lose(stream, coverage)
            return _LOOK_AGAIN_AFTER
        if self._failures == _FAILURES_BEFORE_GIVING_UP:
            log.warning("cannot watch %s: %s", stream.kind.resource, error)
            if not stream.is_settled:
                self._cache.lose(stream, Coverage.UNREADABLE)
        return min(0.5 * self._failures, 2.0)

    async def _list(self) -> None:
        position: dict[str, str] = {}
        while True:
            page = await self._client.get(self._path, limit=str(PAGE_SIZE), **self._selector, **position)
            self._cache.stage(self._stream, page, is_first=not position)
            if not page["metadata"].get("continue"):
                self._since = page["metadata"]["resourceVersion"]
                return
            position = {"continue": page["metadata"]["continue"]}

    async def _watch(self) -> None:
        params = self._selector | {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": self._since or "",
            "timeoutSeconds": str(WATCH_SECONDS),
        }
        timeout = aiohttp.ClientTimeout(total=WATCH_SECONDS + WATCH_GRACE, sock_connect=5)
        try:
            async with self._client.session.get(
                self._client.server + self._path, params=params, timeout=timeout
            ) as reply:
                if reply.status != 200:
                    raise errors.from_answer(reply.status, await reply.read())
                self._stream.last_contact, self._failures = time.time(), 0
                async for line in lines_of(reply.content, _GATHER_FOR):
                    self._take(line)
        except (aiohttp.ClientError, TimeoutError, orjson.JSONDecodeError) as error:
            raise ApiError(0, str(error) or "the watch went silent") from None

    def _take(self, line: bytes) -> None:
        event = orjson.loads(line)
        body = event["object"]
        if event["type"] == "ERROR":
            raise errors.from_answer(body.get("code", 500), body)
        self._since = body["metadata"]["resourceVersion"]
        if event["type"] != "BOOKMARK":
            self._cache.observe(self._stream, event["type"], body)
