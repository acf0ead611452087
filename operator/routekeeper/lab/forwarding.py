"""What kube-proxy does for one port of a Service: passes each connection on to a Pod."""

import asyncio
import contextlib


async def forward(address: str, port: int, target: tuple[str, int]) -> asyncio.Server:
    async def join(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):
            answers, requests = await asyncio.open_connection(*target)
            await asyncio.gather(_copy(reader, requests), _copy(answers, writer))

    return await asyncio.start_server(join, address, port, reuse_port=True)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
