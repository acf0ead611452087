"""Scripted servers on loopback."""

import asyncio
import contextlib
import ssl

from routekeeper.lab.authority import Authority
from routekeeper.probe.model import TLS

CA = Authority()
TRUSTING = TLS("api.test", True, CA.pem)
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


def context(name="api.test", **options):
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    CA.issue(name, **options).configure_cert(server)
    return server


@contextlib.asynccontextmanager
async def serving(first, then=b"", pause=0.0, tls=None, heads=None):
    """Answers each request with `first`, and then with `then` for ever."""

    async def handle(reader, writer):
        with contextlib.suppress(OSError, EOFError, asyncio.CancelledError), contextlib.closing(writer):
            while head := await reader.read(65536):
                if heads is not None:
                    heads.append((writer.get_extra_info("peername"), head))
                writer.write(first)
                while then:
                    writer.write(then)
                    await writer.drain()
                    await asyncio.sleep(pause)

    async with await asyncio.start_server(handle, "127.0.0.1", 0, ssl=tls) as server:
        yield server.sockets[0].getsockname()[1]
