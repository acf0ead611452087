"""A small HTTP/1.1 and HTTP/2 server that shows a handler everything it was sent, SNI included."""

import asyncio
import contextlib
import ssl
import threading
from collections.abc import Callable, Coroutine
from http.client import responses
from typing import Any, TypeVar

import h2.config
import h2.connection
import h2.events
import h2.exceptions

from routekeeper.lab.messages import Request, Response

T = TypeVar("T")
Handler = Callable[[Request], Response]

_HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\n"


class Loop:
    """The background thread on which all of a lab's servers run."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="lab-servers", daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class Listener:
    def __init__(self, address: str, port: int, tls: ssl.SSLContext | None, handler: Handler) -> None:
        self._address, self._port, self._tls, self._handler = address, port, tls, handler
        self._server: asyncio.Server | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    async def open(self) -> None:
        self._server = self._server or await asyncio.start_server(
            lambda reader, writer: self._track(self._serve(reader, writer)),
            self._address,
            self._port,
            ssl=self._tls,
            backlog=1024,
            reuse_port=True,  # A proxy may listen on the same port of every address.
        )

    async def close(self) -> None:
        """Drops open connections too, or a proxy would go on using them."""
        if self._server:
            self._server.close()
            self._server = None
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _track(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                first = await reader.readexactly(1)
                if not first.isalpha():  # Such as a TLS handshake on a plain port.
                    writer.write(b"HTTP/1.1 400 Bad Request\r\ncontent-length: 0\r\n\r\n")
                    break
                head = first + await reader.readuntil(b"\r\n\r\n")
                if head == _HTTP2_PREFACE:
                    await self._serve_http2(reader, writer)
                    break
                if not await self._serve_http1(head, reader, writer):
                    break
            writer.close()
        except (OSError, EOFError, ValueError, asyncio.LimitOverrunError, h2.exceptions.H2Error):
            pass
        finally:
            if not writer.is_closing():
                writer.transport.abort()

    async def _serve_http1(
        self, head: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> bool:
        start, *lines = head.decode("latin-1").strip().split("\r\n")
        method, target, version = start.split(" ")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        body = await reader.readexactly(int(headers.get("content-length", 0)))
        if headers.get("transfer-encoding") == "chunked":
            while size := int(await reader.readline(), 16):
                body += (await reader.readexactly(size + 2))[:-2]
            await reader.readline()
        response = await self._answer(writer, method, target, "1.1", headers, body)
        fields = {"content-length": str(len(response.body))} | response.headers
        lines = [f"HTTP/1.1 {response.status} {responses.get(response.status, '')}"]
        lines += [f"{name}: {value}" for name, value in fields.items()]
        writer.write("\r\n".join([*lines, "", ""]).encode() + (b"" if method == "HEAD" else response.body))
        await writer.drain()
        return version == "HTTP/1.1" and headers.get("connection", "").lower() != "close"

    async def _serve_http2(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = h2.connection.H2Connection(h2.config.H2Configuration(False, header_encoding="utf-8"))
        connection.initiate_connection()
        streams: dict[int, tuple[dict[str, str], bytearray]] = {}
        data = _HTTP2_PREFACE
        while data:
            for event in connection.receive_data(data):
                if isinstance(event, h2.events.RequestReceived):
                    streams[event.stream_id] = {str(k): str(v) for k, v in event.headers}, bytearray()
                elif isinstance(event, h2.events.DataReceived):
                    streams[event.stream_id][1].extend(event.data)
                    connection.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                elif isinstance(event, h2.events.StreamEnded):
                    self._track(
                        self._reply(connection, writer, event.stream_id, *streams.pop(event.stream_id))
                    )
            writer.write(connection.data_to_send())
            data = await reader.read(65536)

    async def _reply(
        self,
        connection: h2.connection.H2Connection,
        writer: asyncio.StreamWriter,
        stream: int,
        fields: dict[str, str],
        body: bytearray,
    ) -> None:
        headers = {"host": fields.get(":authority", "")} | {k: v for k, v in fields.items() if k[0] != ":"}
        response = await self._answer(writer, fields[":method"], fields[":path"], "2", headers, bytes(body))
        with contextlib.suppress(h2.exceptions.H2Error):  # The client may have given up.
            connection.send_headers(stream, [(":status", str(response.status)), *response.headers.items()])
            rest = b"" if fields[":method"] == "HEAD" else response.body
            while rest and not writer.is_closing():
                size = min(connection.local_flow_control_window(stream), connection.max_outbound_frame_size)
                if size:
                    connection.send_data(stream, rest[:size])
                    rest = rest[size:]
                else:
                    writer.write(connection.data_to_send())
                    await asyncio.sleep(0.01)
            if response.trailers:
                connection.send_headers(stream, list(response.trailers.items()), end_stream=True)
            else:
                connection.end_stream(stream)
            if not writer.is_closing():
                writer.write(connection.data_to_send())

    async def _answer(
        self,
        writer: asyncio.StreamWriter,
        method: str,
        target: str,
        version: str,
        headers: dict[str, str],
        body: bytes,
    ) -> Response:
        path, _, query = target.partition("?")
        sni = getattr(writer.get_extra_info("ssl_object"), "sni", None)
        host, tls = headers.get("host", ""), self._tls is not None
        client = next(
            (name for _, name in (writer.get_extra_info("peercert") or {}).get("subjectAltName", ())), None
        )
        response = self._handler(
            Request(method, path, query, host, sni, tls, version, self._port, headers, body, client)
        )
        if response.delay:
            await asyncio.sleep(response.delay)
        return response
