"""The kinds that the operator cannot do without, watched by Kopf.

Kopf only delivers events here. It has no signal for "everything is listed" and reports no deletions after a
re-list, so LIST pages are taken from it on the way in and go to the cache whole. Events that only echo our own
writes are taken out too: Kopf spends as much CPU on one as the write itself costs.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Collection
from typing import Any, cast

import aiohttp
import kopf
import orjson

from routekeeper.cluster import kinds
from routekeeper.cluster.kinds import Kind
from routekeeper.runtime.client import Client
from routekeeper.runtime.watch.cache import Cache, Stream

PAGE_SIZE = 500
WATCH_SECONDS = 30
"""The API server ends each watch after this long. One that outlasts it by much has silently died."""
WATCH_GRACE = 10
_LONG_READ = 64 * 1024
_BUSY_LINES_A_SECOND = 50


class _NoDiffBase(kopf.DiffBaseStorage):
    """Kopf would otherwise copy and diff every object, for change handlers that we do not have."""

    def build(self, **_: Any) -> Any:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


class _WithoutEchoes:
    """Stands in for the body of a watch."""

    def __init__(self, content: aiohttp.StreamReader, cache: Cache, stream: Stream) -> None:
        self._content, self._cache, self._stream = content, cache, stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._content, name)

    async def iter_chunked(self, _: int) -> AsyncIterator[bytes]:
        async for line in lines_of(self._content):
            event = orjson.loads(line)
            if not self._cache.absorb_echo(self._stream, event["type"], event["object"]):
                yield line + b"\n"


async def lines_of(content: aiohttp.StreamReader, pause: float = 0) -> AsyncIterator[bytes]:
    """Of any length, unlike aiohttp's own. On a busy stream, lines gather for `pause` seconds between reads.

    A quiet one is not delayed, or objects of other kinds would be judged without what was created before them.
    """
    unfinished, is_busy, count, since = b"", False, 0, time.monotonic()
    async for chunk in content.iter_any():
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        for line in filter(None, lines):
            yield line
        count += len(lines)
        if (elapsed := time.monotonic() - since) >= 1:
            is_busy, count, since = count / elapsed >= _BUSY_LINES_A_SECOND, 0, time.monotonic()
        if pause and is_busy and len(chunk) < _LONG_READ:
            await asyncio.sleep(pause)


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    # With the default name, Kopf would take other Kopf operators' finalizers off their objects.
    settings.persistence.finalizer = f"{kinds.GROUP}/never-set"
    settings.persistence.diffbase_storage = _NoDiffBase()
    settings.persistence.progress_storage = kopf.MultiProgressStorage([])
    settings.watching.chunk_size = PAGE_SIZE
    settings.watching.server_timeout = WATCH_SECONDS
    settings.watching.client_timeout = WATCH_SECONDS + WATCH_GRACE
    settings.networking.connect_timeout = 5
    settings.networking.request_timeout = 60
    settings.networking.error_backoffs = (0.5, *[1] * 5, *[2] * 30)
    settings.queueing.idle_timeout = 0.01
    return settings


class KopfWatches:
    def __init__(
        self, client: Client, cache: Cache, streams: Collection[Stream], namespaces: Collection[str]
    ) -> None:
        self._client, self._cache, self._namespaces = client, cache, namespaces
        self._by_path = {stream.kind.path(stream.namespace): stream for stream in streams}
        self._registry = kopf.OperatorRegistry()
        kopf.on.login(registry=self._registry)(self._log_in)
        for kind in dict.fromkeys(stream.kind for stream in streams):
            self._register(kind)

    async def run(self, started: asyncio.Event, stop: asyncio.Event) -> None:
        await kopf.operator(
            registry=self._registry,
            settings=_settings(),
            standalone=True,
            # Kopf's default is the user's name, and a container's user may have none.
            identity=cast(Any, "routekeeper"),
            clusterwide=not self._namespaces,
            namespaces=self._namespaces,
            ready_flag=started,
            stop_flag=stop,
        )

    def _register(self, kind: Kind) -> None:
        is_scoped = bool(self._namespaces) and kind.namespaced

        # It must return None: Kopf writes any other result into the object's status.
        async def on_event(event: kopf.RawEvent, **_: Any) -> None:
            body: Any = event["object"]
            stream = self._cache.streams[kind.name, body["metadata"]["namespace"] if is_scoped else None]
            self._cache.observe(stream, event["type"] or "ADDED", body)

        kopf.on.event(kind.group, kind.version, kind.plural, id=kind.plural, registry=self._registry)(
            on_event
        )

    async def _log_in(self, **_: Any) -> kopf.AiohttpSession:
        session = self._client.new_session(self._on_watch, response_class=self._response_class())
        return kopf.AiohttpSession(server=self._client.server, aiohttp_session=session)

    def _stream_of(self, path: str) -> Stream | None:
        # The server's address may have a path of its own, as behind Rancher.
        return self._by_path.get(path[max(path.rfind("/apis/"), path.rfind("/api/v1/")) :])

    async def _on_watch(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        response = await send(request)
        if (
            response.status == 200
            and "watch" in request.url.query
            and (stream := self._stream_of(request.url.path))
        ):
            stream.last_contact = time.time()
            response.content = cast(Any, _WithoutEchoes(response.content, self._cache, stream))
        return response

    def _response_class(self) -> type[aiohttp.ClientResponse]:
        stream_of, cache = self._stream_of, self._cache
        groups = {stream.kind.group for stream in self._by_path.values()}

        class ListHook(aiohttp.ClientResponse):
            async def json(self, **options: Any) -> Any:
                stream = stream_of(self.url.path)
                if self.status == 200 and self.url.path.endswith("/apis"):
                    # Kopf would ask every group for its kinds, and die of one that is down, such as metrics.
                    found = (await super().json(**options))["groups"]
                    return {"groups": [group for group in found if group["name"] in groups]}
                if self.status != 200 or stream is None:
                    return await super().json(**options)
                page = orjson.loads(await self.read())
                cache.stage(stream, page, is_first="continue" not in self.url.query)
                return {"metadata": page["metadata"], "items": []}

        return ListHook
