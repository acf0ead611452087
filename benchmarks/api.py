"""A bare asynchronous client. The floor is built on it, so it imports nothing of routekeeper's."""

import asyncio
import base64
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any, Self, TypeVar

import aiohttp
import orjson

T = TypeVar("T")
Json = dict[str, Any]

AT_ONCE = 16
_ROOTS = {"v1": "/api/v1"}
ROUTES = "/apis/routekeeper.io/v1alpha1/externalroutes"


def collection(body: Json) -> str:
    root = _ROOTS.get(body["apiVersion"], f"/apis/{body['apiVersion']}")
    kind, namespace = body["kind"].lower(), body["metadata"].get("namespace")
    return (
        root
        + (f"/namespaces/{namespace}" if namespace else "")
        + f"/{kind}{'es' if kind[-1] == 's' else 's'}"
    )


def path_of(body: Json) -> str:
    return f"{collection(body)}/{body['metadata']['name']}"


async def for_each(
    items: Iterable[T], work: Callable[[T], Awaitable[object]], at_once: int = AT_ONCE
) -> None:
    remaining = iter(items)

    async def worker() -> None:
        for item in remaining:
            await work(item)

    await asyncio.gather(*(worker() for _ in range(at_once)))


class Api:
    def __init__(self, kubeconfig: Path) -> None:
        config = orjson.loads(kubeconfig.read_bytes())
        cluster = config["clusters"][0]["cluster"]
        context = ssl.create_default_context(
            cadata=base64.b64decode(cluster["certificate-authority-data"]).decode()
        )
        self._session = aiohttp.ClientSession(
            cluster["server"],
            connector=aiohttp.TCPConnector(ssl=context),
            headers={"Authorization": f"Bearer {config['users'][0]['user']['token']}"},
            timeout=aiohttp.ClientTimeout(total=1800),
            raise_for_status=True,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def send(self, method: str, path: str, body: Json | None = None) -> Json:
        headers = {
            "Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json"
        }
        async with self._session.request(
            method, path, data=body and orjson.dumps(body), headers=headers
        ) as reply:
            answer: Json = orjson.loads(await reply.read())
            return answer

    async def create(self, body: Json) -> Json:
        return await self.send("POST", collection(body), body)

    async def version(self, path: str) -> str:
        return str((await self.send("GET", f"{path}?limit=1"))["metadata"]["resourceVersion"])

    async def watch(self, path: str, since: str) -> AsyncIterator[bytes]:
        """Unparsed events, so that the measuring takes little from what it measures."""
        while True:  # The API server drops a watcher that falls behind.
            line = b""
            async with self._session.get(path, params={"watch": "true", "resourceVersion": since}) as reply:
                async for line in reply.content:
                    if line.startswith(b'{"type":"ERROR"'):
                        raise RuntimeError(line.decode())
                    yield line
            if line:
                since = orjson.loads(line)["object"]["metadata"]["resourceVersion"]
