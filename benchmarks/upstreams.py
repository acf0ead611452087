"""One server that stands in for thousands of upstreams, and notes when each was asked."""

import asyncio
import collections
import contextlib
import ssl
import time
from collections.abc import AsyncIterator

from routekeeper.lab import Lab

_ANSWER = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok"


@contextlib.asynccontextmanager
async def serving(lab: Lab) -> AsyncIterator[dict[str, list[float]]]:
    """HTTPS on every address of the lab. It closes each connection, so every probe pays for a handshake."""
    visits: dict[str, list[float]] = collections.defaultdict(list)

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, EOFError), contextlib.closing(writer):
            await reader.readuntil(b"\r\n\r\n")
            visits[writer.get_extra_info("sockname")[0]].append(time.monotonic())
            writer.write(_ANSWER)
            await writer.drain()

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    lab.ca.issue("*.partner.test").configure_cert(context)
    async with await asyncio.start_server(answer, "0.0.0.0", 443, ssl=context, backlog=1024):
        yield visits
