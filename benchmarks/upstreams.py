"""One server that stands in for thousands of upstreams, and notes when each was asked."""

import asyncio
import collections
import contextlib
import resource
import ssl
import time
from collections.abc import AsyncIterator

from routekeeper.lab import Lab

_ANSWER = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n%s\r\nok"
_IDLE_SECONDS = 60


class Upstreams:
    def __init__(self) -> None:
        self.visits: dict[str, list[float]] = collections.defaultdict(list)
        self.handshakes = 0
        self.keeps_connections = True
        """For a minute without a request, as load balancers do. Otherwise every probe pays for a handshake."""

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.handshakes += 1
        with contextlib.suppress(OSError, EOFError, asyncio.CancelledError), contextlib.closing(writer):
            while True:
                head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), _IDLE_SECONDS)
                self.visits[writer.get_extra_info("sockname")[0]].append(time.monotonic())
                is_last = not self.keeps_connections or b"Connection: close" in head
                writer.write(_ANSWER % (b"Connection: close\r\n" if is_last else b""))
                await writer.drain()
                if is_last:
                    return


@contextlib.asynccontextmanager
async def serving(lab: Lab) -> AsyncIterator[Upstreams]:
    """HTTPS on every address of the lab."""
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    upstreams, context = Upstreams(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    lab.ca.issue("*.partner.test").configure_cert(context)
    async with await asyncio.start_server(upstreams.answer, "0.0.0.0", 443, ssl=context, backlog=1024):
        yield upstreams
